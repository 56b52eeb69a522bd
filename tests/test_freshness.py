"""Whatever code a job loads is in its result's name, or stops it; and a name covers its cells."""

import re
import sys
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from swiftgq._support import identity
from swiftgq.pipeline import provenance
from swiftgq.pipeline.catalogue import Catalogue
from swiftgq.pipeline.config import check
from workflow import NOTHING, Toy

FIGURE, SIMULATION = "toy_shifted", "studies/toy/shifted.py"
DECLARATIONS = "studies/toy/__init__.py"
ENVIRONMENT = """
import gymnasium

class Level(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Discrete(9)
    level = 3
"""
REGISTER = "gymnasium.register('Level-v0', entry_point='levels:Level')\n"
MAKE = """import gymnasium
def run(seed):
    return {'score': gymnasium.make('Level-v0').unwrapped.level}
"""


@pytest.fixture
def project(tmp_path):
    return Toy(tmp_path / "toy")


def refusal(project):
    output = project.run(FIGURE, fails=True)
    assert not project.outputs()
    return output


def reruns_after(project, file, old, new):
    project.edit(file, old, new)
    return "toy: simulate" in project.run(FIGURE, "--dry-run")


def test_a_module_found_through_sys_path_is_refused_until_it_is_declared(project):
    project.write("lib/helper.py", "X = 3")
    project.write(
        SIMULATION,
        "import sys\nsys.path.append('lib')\nimport helper\nrun = lambda seed: {'score': helper.X}",
    )
    assert "Add 'lib/helper.py' to `data=[...]`" in refusal(project)
    assert not project.results()
    project.edit(DECLARATIONS, '"offset.txt"', '"lib/helper.py"')
    project.run(FIGURE)
    assert project.scores(FIGURE) == [3]
    assert reruns_after(project, "lib/helper.py", "3", "4")


def test_what_a_study_imports_to_register_an_environment_counts(project):
    project.write("levels.py", ENVIRONMENT + REGISTER)
    project.write(SIMULATION, MAKE)
    project.edit(
        DECLARATIONS,
        "from swiftgq.study",
        "import levels\nN = levels.Level.level\nfrom swiftgq.study",
    )
    project.run(FIGURE)
    assert project.scores(FIGURE) == [3]
    assert not reruns_after(project, DECLARATIONS, "Means of", "Averages of")
    assert reruns_after(project, "levels.py", "level = 3", "level = 4")


def test_what_a_study_imports_only_for_its_effect_counts(project):
    project.write("studies/toy/patch.py", "import myalgo\nmyalgo.GAIN = 7")
    project.write(SIMULATION, "import myalgo\nrun = lambda seed: {'score': myalgo.GAIN}")
    project.edit(DECLARATIONS, "from swiftgq.study", "from . import patch\nfrom swiftgq.study")
    project.run(FIGURE)
    assert project.scores(FIGURE) == [7]
    assert reruns_after(project, "studies/toy/patch.py", "7", "8")


@pytest.mark.parametrize(
    "change", ["import myalgo\nmyalgo.GAIN = 7", "from myalgo import GAINS\nGAINS['a'] += 1"]
)
def test_declarations_may_not_change_a_module_that_the_simulation_uses(project, change):
    project.write("myalgo.py", "GAIN, GAINS = 1, {'a': 1}")
    project.write(SIMULATION, "import myalgo\nrun = lambda seed: {'score': myalgo.GAIN}")
    project.edit(DECLARATIONS, "class Settings", f"{change}\nclass Settings")
    assert "__init__.py assigns into myalgo" in refusal(project)


def test_an_environment_registered_among_the_declarations_is_sent_to_the_simulation(project):
    project.write(SIMULATION, MAKE)
    project.edit(DECLARATIONS, "class Settings", f"import gymnasium\n{REGISTER}class Settings")
    assert "do so in studies.toy.shifted too" in refusal(project)


@pytest.mark.parametrize("file", [SIMULATION, DECLARATIONS])
def test_naming_an_environment_counts_as_importing_gymnasium(project, file):
    project.edit(file, "\n\n\n", "\nTASK = 'CartPole-v1'\n")
    code = "from swiftgq.pipeline.provenance import *; print(of_runs('studies.toy.shifted:a', []))"
    assert "'gymnasium': '" in project.call([sys.executable, "-c", code])


def test_an_entry_point_outside_the_working_folder_is_refused_until_it_is_imported(project):
    project.write("../elsewhere/levels.py", ENVIRONMENT)
    project.env["PYTHONPATH"] = ":".join(
        filter(None, ["../elsewhere", project.env.get("PYTHONPATH")])
    )
    project.write(SIMULATION, MAKE + REGISTER)
    assert f"Add `import levels` to {SIMULATION}" in refusal(project)
    project.write(SIMULATION, f"import levels\n{MAKE}{REGISTER}")
    project.run(FIGURE)
    assert reruns_after(project, "../elsewhere/levels.py", "level = 3", "level = 4")


@pytest.mark.parametrize(
    ("file", "code", "remedy"),
    [
        (SIMULATION, "exec(open('myalgo.py').read())", "'myalgo.py' to `data"),
        (
            "studies/toy/plots.py",
            "import numpy; numpy.loadtxt('overlay.json', str)",
            "json' to `data",
        ),
        (SIMULATION, "__import__('myalgo')", "Add `import myalgo`"),
        (SIMULATION, "import importlib; importlib.import_module('psutil')", "Add `import psutil`"),
        (SIMULATION, "from swiftgq import CartPole; CartPole().action_space", "`import gymnasium`"),
        (
            "studies/toy/tables.py",
            "import runpy; runpy.run_path('myalgo.py')",
            "'myalgo.py' to `data",
        ),
    ],
)
def test_code_that_no_import_statement_names_is_refused(project, file, code, remedy):
    project.edit(file, "    return", f"    {code}\n    return")
    output = refusal(project)
    assert remedy in output
    assert "Traceback" not in output


def test_a_job_may_read_what_it_wrote_and_what_is_in_a_hidden_folder(project):
    project.write(".cache/kept.txt", "1")
    reading = "Path('mine.txt').write_text('2'); open('mine.txt'); open('.cache/kept.txt')"
    project.edit(SIMULATION, "    return", f"    {reading}\n    return")
    project.run(FIGURE)
    assert project.scores(FIGURE) == [10]


def test_cells_from_outside_the_config_are_in_the_name_even_after_a_choice(project):
    size = '{"pause": s.pause, "size": int(os.environ["SIZE"]) if len(rates) == 1 else s.size}'
    project.edit(DECLARATIONS, '{"pause": s.pause, "size": s.size}', size)
    project.edit(DECLARATIONS, "from swiftgq.study", "import os\nfrom swiftgq.study")
    for size in 4, 5, 4:
        project.env["SIZE"] = str(size)
        project.run("toy_selected")
        assert set(project.runs("toy_selected")["size"]) == {size}
    assert NOTHING in project.run("toy_selected")


def test_no_library_that_may_be_absent_is_in_the_name_of_any_figure_of_ours():
    """So the committed figures are the same with the tests' libraries as without."""
    declared = map(Requirement, metadata.requires("swiftgq"))
    required = {library.name for library in declared if not library.marker}
    required |= {"llvmlite", "pydantic_core", "fontTools"}  # which those require
    config = check({})
    for figure in Catalogue().figures.values():
        assert provenance.of_figure(figure, config, lambda _: "")["versions"].keys() <= required


def test_no_declaration_or_sentence_is_in_the_name_of_any_simulation_of_ours():
    for sweep in {sweep for table in Catalogue().tables.values() for sweep in table.sweeps()}:
        named = identity.closure(*provenance.simulation_modules(sweep.simulate.module))
        assert not [m for m in named if identity.is_study(m) or re.search(r"claims|plots", m)]
