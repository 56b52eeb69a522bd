"""Exactly the right work reruns, and the output folder describes itself."""

import os
import re
import shutil
import time

import pytest
from PIL import Image

from workflow import NOTHING, Toy, runs_in

FIGURE = "toy_scores"
KERNEL = """
import numba

import myalgo
from swiftgq.jit import kernel

gain = numba.njit(myalgo.gain)


@kernel
def doubled(x):
    return 2 * gain(x)


def run(seed):
    return {"score": doubled(1.0)}
"""


def test_prose_dates_and_snakemakes_memory_change_nothing(toy):
    toy.edit("myalgo.py", "GAIN = 2", '"""Words."""\n\nGAIN: int = 2  # more words')
    shutil.rmtree(toy.folder / ".snakemake")
    for path in [*toy.folder.glob("**/*.py"), toy.folder / "offset.txt"]:
        path.touch()
    assert NOTHING in toy.run(FIGURE)
    for path in toy.out.rglob("*"):  # as after a checkout
        os.utime(path, (1, 1))
    assert NOTHING in toy.run(FIGURE)


def test_edits_rerun_what_they_change_and_nothing_else(toy):
    both = FIGURE, "toy_shifted"
    toy.run(*both)
    results, first = toy.results(), toy.outputs()
    assert (toy.scores(), toy.scores("toy_shifted")) == ([0.2, 0.4], [10])

    toy.edit("myalgo.py", "2", "3")
    assert "toy_shifted" not in toy.run(*both).partition("total")[2]
    assert (toy.scores(), runs_in(toy.results())) == ([0.3, 0.6], runs_in(results) + 6)

    toy.edit("offset.txt", "10", "11")
    assert FIGURE not in toy.run(*both).partition("total")[2]
    assert toy.scores("toy_shifted") == [11]

    results = toy.results()
    toy.edit("myalgo.py", "3", "2")
    toy.edit("offset.txt", "11", "10")
    toy.run(*both)
    assert (toy.results(), toy.outputs()) == (results, first)


def test_an_edit_to_a_plot_or_a_caption_simulates_nothing(toy):
    results, first = toy.results(), toy.outputs()
    toy.edit("studies/toy/plots.py", '"Score"', '"Points"')
    assert "tabulate" not in toy.run(FIGURE)
    assert toy.outputs()[f"{FIGURE}.png"] != first[f"{FIGURE}.png"]
    toy.edit("studies/toy/__init__.py", "Means of", "Averages of")
    assert "simulate" not in toy.run(FIGURE, "--dry-run")
    assert toy.results() == results


def test_a_users_cached_kernel_follows_an_edit_to_what_it_calls(toy):
    toy.env["NUMBA_CACHE_DIR"] = str(toy.folder / "kernels")
    (toy.folder / "studies/toy/shifted.py").write_text(KERNEL)
    for gain in 3, 4:
        (toy.folder / "myalgo.py").write_text(f"def gain(x):\n    return {gain} * x\n")
        toy.run("toy_shifted", cores=3, job_seconds=1)  # three jobs at once on a cold cache
        assert toy.scores("toy_shifted") == [2 * gain]
    assert len(toy.results()) == 1 + 2 * 3
    assert any(path.is_file() for path in (toy.folder / "kernels").rglob("*"))


def test_only_new_runs_are_computed_and_old_configs_come_back(toy, tmp_path):
    old, first = toy.results(), toy.outputs()
    larger = {"runs": 4, "rates": [0.3, 0.2, 0.1]}
    toy.run(FIGURE, toy=larger)
    results = toy.results()
    assert (runs_in(old), runs_in(results)) == (2 * 3, 3 * 4)
    assert old.items() <= results.items()

    at_once = Toy(tmp_path / "at once")
    at_once.run(FIGURE, toy=larger, job_seconds=5)
    assert at_once.outputs() == toy.outputs() != first

    toy.run(FIGURE)
    assert (toy.results(), toy.outputs()) == (results, first)
    assert NOTHING in toy.run(FIGURE, "--config", "toy={runs: 3e0, rates: ['0.2', 1e-1]}")
    assert "simulate 6 runs" in toy.run(FIGURE, "--dry-run", seed=1)


@pytest.mark.parametrize("target", [FIGURE, f"out/{FIGURE}.pdf"])
def test_a_figure_from_a_clone_is_really_computed_whatever_its_date(toy, target):
    first = toy.outputs()
    shutil.rmtree(toy.folder / "results")
    (toy.out / f"{FIGURE}.csv").write_text("edited by hand")
    for path in toy.out.rglob("*.*"):
        os.utime(path, (time.time() + 3600,) * 2)
    toy.run(target)
    assert (runs_in(toy.results()), toy.outputs()) == (6, first)


def test_a_deleted_gallery_comes_back(toy):
    first = toy.outputs()
    (toy.out / "README.md").unlink()
    toy.run(FIGURE)
    assert toy.outputs() == first


def test_deleting_all_output_spares_the_users_files(toy):
    (toy.out / "notes.txt").write_text("mine")
    toy.run("--delete-all-output")
    assert toy.outputs() == {"notes.txt": b"mine"}


def test_captions_and_verdicts_describe_the_files_beside_them(toy):
    toy.run("claims")
    assert "Means of 3 runs.\n\nThe best mean is 0.4." in toy.gallery()
    assert "| Scores are positive | reproduced | In every run. |" in toy.gallery()
    assert "Out of date" not in toy.gallery()

    toy.run(FIGURE, toy={"runs": 2, "title": " <b>*raw*</b> `x`"})
    assert r"Means of 2 runs. \<b\>\*raw\*\</b\> \`x\`" in toy.gallery()
    assert "Out of date: T1." in toy.gallery()
    assert all((toy.out / link).exists() for link in re.findall(r"\]\(([^)#]+)", toy.gallery()))

    toy.run(FIGURE)
    assert "Out of date" not in toy.gallery()


def test_width_font_and_formats_only_redraw(toy):
    look = {"figure_width": 3.25, "figure_font": "DejaVu Serif", "figure_formats": ["svg", "pdf"]}
    png = toy.outputs()[f"{FIGURE}.png"]
    output = toy.run(FIGURE, **look)
    assert not re.search("simulate|tabulate", output)
    files = toy.outputs()
    assert re.search(rb"/MediaBox \[ 0 0 234 ", files[f"{FIGURE}.pdf"])
    assert b"DejaVuSerif" in files[f"{FIGURE}.pdf"]
    assert b'width="234pt"' in files[f"{FIGURE}.svg"]
    assert f"]({FIGURE}.svg)\n" in toy.gallery()
    assert (files[f"{FIGURE}.png"], Image.open(toy.out / f"{FIGURE}.png").width) == (png, 900)
    toy.run(FIGURE, "--forcerun", "draw", "publish", **look)
    assert toy.outputs() == files


def test_the_report_follows_a_run_and_refuses_another_config(toy):
    toy.run(FIGURE, "--report", "stale.html", fails=True, toy={"runs": 4})
    assert not (toy.folder / "stale.html").exists()
    toy.run(
        FIGURE, "--report", "r.html", "--report-after-run", toy={"runs": 4, "title": " *a* <i>"}
    )
    assert "Means of 4 runs. *a* &lt;i&gt;" in (toy.folder / "r.html").read_text("utf-8")


def test_a_stale_figure_is_published_though_its_drawing_is_due_and_already_there(toy):
    """So it is when a checkpoint ends just as a drawing does, and Snakemake plans again."""
    toy.run()
    before = toy.outputs()
    (toy.out / f"{FIGURE}.csv").write_text("stale")
    toy.run("--forcerun", "draw")
    assert toy.outputs() == before
