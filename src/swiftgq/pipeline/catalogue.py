"""The studies, ours and those in ./studies, and the names that they declare."""

import pkgutil
import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib import import_module

from swiftgq import studies as built_in
from swiftgq.pipeline import Refusal
from swiftgq.study import Study
from swiftgq.study.declarations import ClaimTable, Figure, Function, Table

CLAIMS = "claims"
COMMANDS = ("list", "new", "config")
RULES = ("all", "simulate", "choose", "tabulate", "draw", "publish", "gallery", "unknown_target")
RESERVED = {
    *(CLAIMS, *COMMANDS, *RULES, "publish_typeset", "publish_verdicts"),
    *("README", "supplement", "claim_tests"),  # files in the output folder
}

_ALL_CLAIMS = Study()  # it has no settings


def _study_folders(folders: Iterable[str]) -> list[str]:
    return [module.name for module in pkgutil.iter_modules(folders) if module.ispkg]


@cache
def packages() -> dict[str, str]:
    """Each study's package, by the study's name. None is imported."""
    ours = dict.fromkeys([*built_in.ORDER, *_study_folders(built_in.__path__)])
    found = {name: f"swiftgq.studies.{name}" for name in ours}
    for name in _study_folders(["studies"]):
        if name in found or name in RESERVED:
            raise Refusal(f"studies/{name} needs another name: swiftgq already uses that one.")
        found[name] = f"studies.{name}"
    return found


def _import_study(name: str) -> Study:
    study = getattr(import_module(packages()[name]), "study", None)
    if not isinstance(study, Study):
        raise Refusal(f"studies/{name}/__init__.py must set `study = Study(Settings)`.")
    return study


def studies() -> dict[str, Study]:
    return {name: _import_study(name) for name in packages()}


def imported_studies() -> dict[str, Study]:
    return {name: _import_study(name) for name, at in packages().items() if at in sys.modules}


def _in_order(claims: list[ClaimTable]) -> list[ClaimTable]:
    """By the letters of their ids, as those first occur, and then by number."""
    letters = [re.sub(r"\d.*", "", claim.name) for claim in claims]
    rank = {claim: letters.index(start) for claim, start in zip(claims, letters, strict=True)}
    return sorted(claims, key=lambda claim: (rank[claim], len(claim.name), claim.name))


def _verdicts(claims: list[ClaimTable]) -> Figure:
    return Figure(
        study=_ALL_CLAIMS,
        name=CLAIMS,
        function=Function("swiftgq.pipeline.tabulate", "all_tests"),
        inputs={claim.name: claim for claim in claims},
        data=(),
        plot=Function("swiftgq.pipeline.claims", "typeset"),
        title="Which claims hold",
        source="Verdicts",
        caption=lambda _: "Each claim's verdict, and the tests that it rests on.",
        finding=None,
        kind="verdicts",
    )


class Catalogue:
    """The figures and tables of some studies, by name. No names means all the studies."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.studies = [_import_study(name) for name in names or packages()]
        self.claims = _in_order([claim for study in self.studies for claim in study.claims])
        figures = [figure for study in self.studies for figure in study.figures]
        if self.claims:
            figures.append(_verdicts(self.claims))
        self.figures = {figure.name: figure for figure in figures}
        self.tables: dict[str, Table] = {}
        for table in (table for top in [*figures, *self.claims] for table in top.lineage()):
            reserved = table.name in RESERVED and table.study is not _ALL_CLAIMS
            if reserved or self.tables.setdefault(table.name, table) is not table:
                raise Refusal(
                    f"The study {table.study.name} cannot use the name {table.name}: it is taken."
                )

    def targets(self) -> dict[str, list[Figure]]:
        """What each name on the command line makes. The verdicts come with their figures."""
        targets = {name: [figure] for name, figure in self.figures.items()}
        targets |= {study.name: study.figures for study in self.studies if study.figures}
        if CLAIMS in targets:
            shown = {claim.figure for claim in self.claims}
            targets[CLAIMS] += [figure for figure in self.figures.values() if figure in shown]
        return targets

    def studies_for(self, name: str) -> list[str]:
        """The studies that a job must import to find this table."""
        if name == CLAIMS:
            return [study.name for study in self.studies if study.claims]
        table = self.tables[name]
        readers = [
            study.name
            for study in self.studies
            if any(table in top.lineage() for top in [*study.figures, *study.claims])
        ]
        return [table.study.name if table.study.name in readers else readers[0]]


def suggestion(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word, known, n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(close)}?" if close else ""
