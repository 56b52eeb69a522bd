"""The studies, ours and those in ./studies, and the names that they declare."""

import pkgutil
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib import import_module

import swiftgq.studies
from swiftgq.pipeline import Refusal
from swiftgq.study import Study
from swiftgq.study.declarations import Figure, Function, Table

CLAIMS = "claims"
COMMANDS = ("list", "new", "config")
RULES = ("all", "simulate", "choose", "tabulate", "draw", "publish", "gallery", "unknown_target")
RESERVED = {CLAIMS, *COMMANDS, *RULES, "README", "publish_typeset", "publish_verdicts"}

_VERDICT_PAGE = Study()  # it has no settings


@cache
def studies() -> dict[str, Study]:
    found: dict[str, Study] = {}
    for package, folders in ("swiftgq.studies", swiftgq.studies.__path__), ("studies", ["studies"]):
        for name in (module.name for module in pkgutil.iter_modules(folders) if module.ispkg):
            if name in found or name in RESERVED:
                raise Refusal(f"studies/{name} needs another name: swiftgq already uses that one.")
            study = getattr(import_module(f"{package}.{name}"), "study", None)
            if not isinstance(study, Study):
                raise Refusal(f"studies/{name}/__init__.py must set `study = Study(Settings)`.")
            found[name] = study
    return found


def _verdict_page(chosen: list[Study]) -> list[Figure]:
    """Our claims come first: Swift-Sarsa's S, and then GQ's G."""
    claims = sorted(
        (claim for study in chosen for claim in study.claims),
        key=lambda c: (c.study.is_users, c.name[0] != "S", c.name[0], len(c.name), c.name),
    )
    page = Figure(
        study=_VERDICT_PAGE,
        name=CLAIMS,
        function=Function("swiftgq.pipeline.tabulate", "together"),
        inputs={claim.name: claim for claim in claims},
        data=(),
        plot=Function("swiftgq.pipeline.verdict_page", "plot"),
        title="Which claims hold",
        source="Both papers",
        caption=lambda _: "Each claim's verdict, effect and interval.",
        finding=None,
        kind="verdicts",
    )
    return [page] if claims else []


class Catalogue:
    """The figures and tables of some studies, by name. No names means all the studies."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.studies = [studies()[name] for name in names or studies()]
        figures = [figure for study in self.studies for figure in study.figures]
        claims = [claim for study in self.studies for claim in study.claims]
        figures += _verdict_page(self.studies)
        self.figures = {figure.name: figure for figure in figures}
        self.tables: dict[str, Table] = {}
        for table in (table for top in [*figures, *claims] for table in top.lineage()):
            reserved = table.name in RESERVED and table.study is not _VERDICT_PAGE
            if reserved or self.tables.setdefault(table.name, table) is not table:
                raise Refusal(
                    f"The study {table.study.name} cannot use the name {table.name}: it is taken."
                )

    def targets(self) -> dict[str, list[Figure]]:
        """What each name on the command line makes. The verdicts show their claims' figures."""
        targets = {study.name: study.figures for study in self.studies if study.figures}
        targets |= {name: [figure] for name, figure in self.figures.items()}
        if CLAIMS in targets:
            shown = {claim.figure for study in self.studies for claim in study.claims}
            targets[CLAIMS] += [figure for figure in self.figures.values() if figure in shown]
        return targets


def suggestion(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word, known, n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(close)}?" if close else ""
