"""The figures and claims that lie in an output folder, and how each is shown in Markdown.

All of it comes from the folder's own records, so each caption describes the files beside it.
"""

from collections.abc import Iterable
from pathlib import Path

from swiftgq._support.text import notices, plain
from swiftgq.pipeline import claims, output
from swiftgq.pipeline.catalogue import CLAIMS, Catalogue
from swiftgq.pipeline.provenance import Provenance, is_of_present_code
from swiftgq.pipeline.store import read_bytes
from swiftgq.study.declarations import Rows

_LABELS = {"json": "settings", "gz": "runs"}
_OUT_OF_DATE = "> **Out of date:** the code, a library or a data file has changed since."
_KEY = (
    "A positive effect favours the claim. A test holds if its interval lies above the claim's "
    "least effect, which is 0 unless it names one. Otherwise it fails if the interval lies below "
    "the margin. Only the tests in scope decide a verdict."
)


def paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _agree(one: Provenance, other: Provenance) -> bool:
    """Whether two records have the same seed, and the same settings of the studies they share."""
    shared = one["settings"].keys() & other["settings"].keys()
    return all(one["settings"][key] == other["settings"][key] for key in shared)


class Gallery:
    """Without `check_code`, each figure is taken to be of the present code."""

    def __init__(self, folder: Path, catalogue: Catalogue, *, check_code: bool = True) -> None:
        self.folder, self.catalogue = folder, catalogue
        found = output.records(folder)
        self.records = {
            name: found[name] for name in catalogue.figures if "files" in found.get(name, {})
        }
        self.verdicts: dict[str, claims.Row] = {}
        self._tests: Rows = []
        try:
            verdicts, self._tests = claims.read(folder) if CLAIMS in self.records else ([], [])
            self.verdicts = {row["id"]: row for row in verdicts if row["id"] in catalogue.tables}
        except (FileNotFoundError, KeyError):  # they are being replaced, or are of version 0.2
            del self.records[CLAIMS]
        self.obsolete = sorted(found.keys() - self.records.keys())
        self._stale = {
            n for n, r in self.records.items() if check_code and not is_of_present_code(r)
        }

    def is_outdated(self, name: str) -> bool:
        """Whether a figure or claim is of other code, or a claim of other runs than its figures."""
        if name not in self.verdicts:
            return name in self._stale
        figures = [figure.name for figure in self.catalogue.tables[name].study.figures]
        beside = self.records.keys() & {*figures, self.verdicts[name]["figure"]}
        agree = all(_agree(self.records[CLAIMS], self.records[figure]) for figure in beside)
        return CLAIMS in self._stale or not agree

    def tests(self, claim: str) -> list[claims.Row]:
        return [test for test in self._tests if test["id"] == claim]

    def _links(self, name: str) -> str:
        record = self.records[name]
        overlay = " --configfile config/quick.yaml" if record["settings"]["preview"] else ""
        if studies := record["settings"].get("studies"):
            overlay += f" --config 'studies=[{','.join(studies)}]'"
        links = {file.rpartition(".")[2]: file for file in record["files"]}
        if name == CLAIMS:
            links = {"csv": "claims.csv", "tests": "claim_tests.csv", "json": links["json"]}
        shown = (f"[{_LABELS.get(suffix, suffix)}]({file})" for suffix, file in links.items())
        return ", ".join([f"`swiftgq --cores all {name}{overlay}`", *shown])

    def _picture(self, name: str) -> str:
        record = self.records[name]
        files = (f"{name}.{suffix}" for suffix in ("png", "svg", "md", "pdf"))
        file = next(file for file in files if file in record["files"])
        if file.endswith(".md"):  # a typeset table
            return (read_bytes(self.folder / file) or b"").decode(errors="replace").strip()
        link = f"[{plain(record['title'])}]({file})"
        return f"See {link}." if file.endswith(".pdf") else f"!{link}"

    def figure(self, name: str, *, caption: bool = True) -> str:
        record = self.records[name]
        return paragraphs(
            [
                _OUT_OF_DATE if self.is_outdated(name) else "",
                *notices(record["settings"]["preview"]),
                self._picture(name),
                f"**{plain(record['source'])}.** {plain(record['caption'])}" if caption else "",
                plain(record.get("finding", "")),
                self._links(name),
            ]
        )

    def figure_sections(self, names: Iterable[str]) -> list[str]:
        entries = [f"### {plain(self.records[n]['title'])}\n\n{self.figure(n)}" for n in names]
        remake = (
            "Each command remakes its figure. If the settings linked beside it are not the "
            "defaults, add `--configfile` and that file."
        )
        return ["## Figures and tables", remake, *entries] if entries else []

    def verdict_table(self, tests_page: str) -> str:
        outdated = [claim for claim in self.verdicts if self.is_outdated(claim)]
        notice = (
            f"> **Out of date: {plain(', '.join(outdated))}.** The code has changed since, or "
            "figures have been made with other settings. Make `claims` again."
        )
        rows = [
            {**row, "evidence": claims.outcomes(self.tests(claim))} if claim in outdated else row
            for claim, row in self.verdicts.items()
        ]
        preview = self.records[CLAIMS]["settings"]["preview"]
        table = claims.verdict_table(rows, tests_page)
        return paragraphs(
            [notice if outdated else "", *notices(preview), table, self._links(CLAIMS)]
        )

    def claim(self, name: str) -> str:
        """Its verdict and its tests."""
        row, outdated = self.verdicts[name], " (out of date)" if self.is_outdated(name) else ""
        heading = f"**{plain(row['claim'])}: {row['verdict']}**{outdated}"
        tests = claims.tests_table(self.tests(name))
        return f"{heading} · [runs](runs/{name}.csv.gz)\n\n{tests}"

    def test_sections(self) -> list[str]:
        entries = [f"### {plain(name)}\n\n{self.claim(name)}" for name in self.verdicts]
        return ["## The tests of each claim", _KEY, *entries] if entries else []

    def leftovers(self) -> str:
        if not self.obsolete:
            return ""
        return (
            "**Out of date**, from an earlier swiftgq or from studies that no longer make them: "
            f"{plain(', '.join(self.obsolete))}. Make them again, or delete their files."
        )
