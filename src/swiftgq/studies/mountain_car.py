"""Control by GQ(σ,λ) on Mountain Car (arXiv:1909.02877)."""

from typing import Annotated, Any, Self

from pydantic import model_validator

from swiftgq.pipeline.fields import (
    Fraction,
    Fractions,
    InnerFractions,
    Runs,
    Section,
    StepSizes,
    at_most,
    grid,
    whole,
)
from swiftgq.pipeline.study import Cell, Choice, Context, Cost, Figure, listed, sweep, vary

_FEATURES = whole(96, 65_536)
Sizes = Annotated[list[int], grid(_FEATURES)]


class Assumptions(Section):
    runs: Runs
    dynamic_sigmas: InnerFractions
    alphas: StepSizes
    n_features: Sizes
    exploration_rates: Fractions
    hashed_n_features: Sizes


class Settings(Section):
    runs: Runs
    episodes: Annotated[int, whole(1, 10_000)]
    tuning_runs: Runs
    alphas: StepSizes
    n_features: Sizes
    figure_n_features: Annotated[int, _FEATURES]
    step_size_ratios: StepSizes
    tuning_sigmas: Fractions
    dynamic_sigmas: InnerFractions
    sigma_spread: Fraction
    gamma: Fraction
    lambda_: Fraction
    exploration_rate: Fraction
    step_limit: Annotated[int, whole(1, 30_000)]
    assumptions: Assumptions

    @property
    def sigmas(self) -> list[float]:
        return [0.0, *self.dynamic_sigmas, 1.0]

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        a, ratios, alphas = self.assumptions, len(self.step_size_ratios), len(self.alphas)
        others = len(a.n_features) + len(a.exploration_rates) + len(a.hashed_n_features)
        tuned = max(len(self.n_features) * ratios * len(self.tuning_sigmas), len(self.sigmas))
        varied = (len(a.alphas) * ratios + others) * (len(a.dynamic_sigmas) + 2)
        for name, runs, cells in (
            ("runs", self.runs, alphas * len(self.n_features) * len(self.sigmas)),
            ("tuning_runs", self.tuning_runs, alphas * tuned),
            ("assumptions.runs", a.runs, varied),
        ):
            at_most(400_000, f"{name} × its {cells} cells", runs, cells)
            at_most(
                50_000_000, f"{name} × episodes × its {cells} cells", runs, cells, self.episodes
            )
        return self


def cost(cell: Cell) -> Cost:
    steps = cell["step_limit"] if cell["hashed"] else min(250, cell["step_limit"])
    return Cost(2e-4 + 1e-7 * steps * cell["episodes"], 1e-3 * cell["n_features"])


def _cells(s: Settings, bases: list[dict[str, Any]], sigmas: list[float]) -> list[Cell]:
    shared = ("episodes", "step_limit", "gamma", "lambda_", "exploration_rate")
    usual = {name: getattr(s, name) for name in shared} | {"hashed": False}
    return [
        usual | base | {"sigma": sigma, "sigma_spread": s.sigma_spread if 0 < sigma < 1 else 0.0}
        for base in bases
        for sigma in sigmas
    ]


def _tuned(row: dict[str, Any]) -> Cell:
    return {name: row[name] for name in ("alpha", "n_features", "step_size_ratio")}


def _ratio_tuning(s: Settings, sizes: list[int]) -> tuple[list[Cell], int]:
    bases = vary({}, alpha=s.alphas, n_features=sizes, step_size_ratio=s.step_size_ratios)
    return _cells(s, bases, s.tuning_sigmas), s.tuning_runs


def _every_sigma(context: Context, ratios: Choice) -> list[Cell]:
    s = context.config.mountain_car
    return _cells(s, [_tuned(row) for row in context.chosen(ratios)], s.sigmas)


@sweep("mountain_car", cost, tuning=True)
def figure_tuning(context: Context) -> tuple[list[Cell], int]:
    s = context.config.mountain_car
    return _ratio_tuning(s, [s.figure_n_features])


@sweep("mountain_car", cost, tuning=True)
def table_tuning(context: Context) -> tuple[list[Cell], int]:
    s = context.config.mountain_car
    return _ratio_tuning(s, s.n_features)


FIGURE_RATIOS = Choice("choose_figure_ratios", __name__, (figure_tuning,))
TABLE_RATIOS = Choice("choose_table_ratios", __name__, (table_tuning,))


@sweep("mountain_car", cost, tuning=True, after=(FIGURE_RATIOS,))
def sigma_tuning(context: Context) -> tuple[list[Cell], int]:
    dynamic = [cell for cell in _every_sigma(context, FIGURE_RATIOS) if 0 < cell["sigma"] < 1]
    return dynamic, context.config.mountain_car.tuning_runs


SIGMAS = Choice("choose_sigmas", __name__, (sigma_tuning,))


@sweep("mountain_car", cost, after=(SIGMAS,))
def return_runs(context: Context) -> tuple[list[Cell], int]:
    s, cells = context.config.mountain_car, []
    for row in context.chosen(SIGMAS):
        cells += _cells(s, [_tuned(row)], [0.0, row["best_return"], 1.0])
    return cells, s.runs


@sweep("mountain_car", cost, after=(FIGURE_RATIOS,))
def variance_runs(context: Context) -> tuple[list[Cell], int]:
    return _every_sigma(context, FIGURE_RATIOS), context.config.mountain_car.runs


@sweep("mountain_car", cost, after=(TABLE_RATIOS,))
def case_runs(context: Context) -> tuple[list[Cell], int]:
    return _every_sigma(context, TABLE_RATIOS), context.config.mountain_car.runs


def variants(context: Context) -> list[tuple[str, Cell]]:
    """Departures from the figures' setting at the smallest α, each with the group it belongs to."""
    s, base = context.config.mountain_car, _tuned(context.chosen(FIGURE_RATIOS)[0])
    a = s.assumptions
    groups = {
        "step_sizes": vary(base, alpha=a.alphas, step_size_ratio=s.step_size_ratios),
        "n_features": vary(base, n_features=a.n_features),
        "exploration": vary(base, exploration_rate=a.exploration_rates),
        "hashed": vary(base, hashed=[True], n_features=a.hashed_n_features),
    }
    return [(group, cell) for group, cells in groups.items() for cell in cells]


@sweep("mountain_car", cost, after=(FIGURE_RATIOS,))
def assumption_runs(context: Context) -> tuple[list[Cell], int]:
    s, bases = context.config.mountain_car, [cell for _, cell in variants(context)]
    return _cells(s, bases, [0.0, *s.assumptions.dynamic_sigmas, 1.0]), s.assumptions.runs


def _method(s: Settings) -> str:
    return (
        f"{s.runs} runs of {s.episodes} episodes with p = {s.figure_n_features} and exploration "
        f"rate {s.exploration_rate:g}; η and the dynamic σ were "
        f"selected on {s.tuning_runs} other runs."
    )


CASES = Figure(
    "case_statistics",
    __name__,
    (case_runs,),
    title="Mountain Car: how often an intermediate σ beats both ends",
    source="GQ(σ,λ), Tables 1 and 2",
    caption=lambda c: (
        f"The share of {len(c.mountain_car.dynamic_sigmas)} dynamic σ whose mean return over "
        f"{c.mountain_car.runs} runs is above that of both σ = 0 and σ = 1 (case I), of one (II) "
        "or of neither (III), beside the paper's shares."
    ),
    files=("{}.html", "{}.md", "{}.tex"),
)
FIGURES = [
    Figure(
        "mountain_car_returns",
        __name__,
        (return_runs,),
        title="Mountain Car: return",
        source="GQ(σ,λ), Figure 4",
        caption=lambda c: (
            "Mean return by episode for σ = 0, σ = 1 and the dynamic σ with the best return, at "
            f"α = {listed(c.mountain_car.alphas)}. " + _method(c.mountain_car)
        ),
    ),
    Figure(
        "mountain_car_variance",
        __name__,
        (variance_runs,),
        (SIGMAS,),
        title="Mountain Car: variance of the return",
        source="GQ(σ,λ), Figure 5",
        caption=lambda c: (
            "Variance across runs of the return: by episode for σ = 0, σ = 1 and the dynamic σ "
            "with the least variance, and averaged over episodes for every σ. "
            + _method(c.mountain_car)
        ),
    ),
    CASES,
    Figure(
        "mountain_car_assumptions",
        __name__,
        (assumption_runs,),
        title="Mountain Car: the effect of σ under other settings",
        source="Beyond the GQ(σ,λ) paper",
        caption=lambda c: (
            "Mean return by σ over the paper's α and η grids, the number of features, the "
            "exploration rate, and tiles hashed into p features, from "
            f"{c.mountain_car.assumptions.runs} runs each. Whatever is not varied is as in the "
            f"return figure at α = {c.mountain_car.alphas[0]:g}."
        ),
    ),
]
