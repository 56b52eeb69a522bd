"""Control by GQ(σ,λ) on Mountain Car (arXiv:1909.02877). See docs/mountain-car.md."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from swiftgq.studies.mountain_car.settings import QUICK, LargeAlpha, NearInstability, Settings
from swiftgq.study import Cell, Cost, Rows, Study, listed, vary

study = Study(Settings, quick=QUICK)


def _cost(cell: Cell, runs: int = 1) -> Cost:
    steps = min(200 if cell["tiles"] == "exact" else 700, cell["step_limit"]) * cell["episodes"]
    return Cost(runs * (3e-4 + 7e-8 * steps), 1e-3 * cell["n_features"], 2 * cell["episodes"])


def _cells(s: Settings, sigmas: list[float], **grids: Iterable[Any]) -> list[Cell]:
    """Every combination of the grids, with σ last. What they leave out is as usual."""
    shared = "episodes", "step_limit", "gamma", "lambda_", "exploration_rate"
    usual = {name: getattr(s, name) for name in shared}
    usual |= {"n_features": s.figure_n_features, "tiles": "exact", "schedule": False}
    return [
        cell | {"sigma_spread": s.sigma_spread if 0 < cell["sigma"] < 1 else 0.0}
        for cell in vary(usual, **grids, sigma=sigmas)
    ]


def _at(s: Settings, setting: LargeAlpha | NearInstability, sigmas: list[float]) -> list[Cell]:
    return _cells(s, sigmas, alpha=[setting.alpha], step_size_ratio=[setting.step_size_ratio])


def _tuned(s: Settings, ratios: Rows, sigmas: list[float], **grids: Iterable[Any]) -> list[Cell]:
    """The cells of each row's α and p, at the η that was selected for them."""
    keys = "alpha", "n_features", "step_size_ratio"
    selected = ({key: [row[key]] for key in keys} for row in ratios)
    return [cell for setting in selected for cell in _cells(s, sigmas, **setting | grids)]


def _of_figures(s: Settings, ratios: Rows) -> Rows:
    return [row for row in ratios if row["n_features"] == s.figure_n_features]


def _of_table(s: Settings, ratios: Rows) -> Rows:
    return [row for row in ratios if row["n_features"] in s.n_features]


def _with_ends(dynamic_sigmas: list[float]) -> list[float]:
    return [0.0, *dynamic_sigmas, 1.0]


def _pairs(runs: int) -> int:
    return math.ceil(runs / 2)


@study.tune(
    "choose_ratios",
    ".simulate:run",
    over="step_size_ratio",
    by=["alpha", "n_features"],
    maximise="score",
    cost=_cost,
)
def tuning(s: Settings) -> list[Cell]:
    sizes, ratios = sorted({s.figure_n_features, *s.n_features}), s.step_size_ratios
    return _cells(s, s.tuning_sigmas, alpha=s.alphas, n_features=sizes, step_size_ratio=ratios)


singles = partial(study.sweep, ".simulate:run", cost=_cost)
twins = partial(study.sweep, ".simulate:run_twins", cost=partial(_cost, runs=2))
TUNED = {"ratios": tuning.best}

# The runs that decide G4 and G5


@twins(runs=lambda s: _pairs(s.claims.runs), after=TUNED)
def judged_runs(s: Settings, ratios: Rows) -> list[Cell]:
    return _tuned(s, _of_figures(s, ratios), _with_ends(s.claims.dynamic_sigmas))


large_alpha_runs = {
    "large_alpha": twins(
        lambda s: _at(s, s.large_alpha, [s.large_alpha.sigma, 1.0]),
        runs=lambda s: _pairs(s.large_alpha.runs),
    ),
    "large_alpha_sigma_0": twins(
        lambda s: _at(s, s.large_alpha, [0.0]), runs=lambda s: _pairs(s.large_alpha.sigma_0_runs)
    ),
}
unstable_runs = singles(
    lambda s: _at(s, s.near_instability, _with_ends(s.near_instability.dynamic_sigmas)),
    runs=lambda s: s.near_instability.runs,
)

# Figure 4


@singles(after=TUNED)
def curve_runs(s: Settings, ratios: Rows) -> list[Cell]:
    return _tuned(s, _of_figures(s, ratios), _with_ends([s.figure_sigma]))


@singles(after=TUNED)
def grid_runs(s: Settings, ratios: Rows) -> list[Cell]:
    return _tuned(s, _of_figures(s, ratios), _with_ends(s.dynamic_sigmas))


@singles(runs=lambda s: s.claims.schedule_runs, after=TUNED)
def schedule_runs(s: Settings, ratios: Rows) -> list[Cell]:
    return _tuned(s, _of_figures(s, ratios), [0.5], schedule=[True])


returns = study.figure(
    "mountain_car_returns",
    title="Mountain Car: return",
    source="GQ(σ,λ), Figure 4",
    caption=lambda s: (
        f"Above, as in the paper: the mean return of {s.runs} runs by episode, at "
        f"α = {listed(s.alphas)}. Below, our additions: the mean over all episodes, by σ."
    ),
    table=".tables:returns",
    plot=".plots:returns",
    inputs={
        "curves": curve_runs,
        "grid": grid_runs,
        "schedule": schedule_runs,
        "judged": judged_runs,
        **large_alpha_runs,
        "near_instability": unstable_runs,
        **TUNED,
    },
)
study.claim(
    "G4",
    "An intermediate σ has the best Mountain Car return",
    ".claims:best_return",
    inputs={"plotted": judged_runs, **large_alpha_runs, "near_instability": unstable_runs},
    figure=returns,
    where="Not at the paper's two plotted step sizes, but slightly at its larger α = 0.01, for "
    "σ = 0.8 in a setting that we picked.",
    outcomes={"plotted": "fails", "large_alpha": "holds", "near_instability": "inconclusive"},
)

# Figure 5


@twins(runs=lambda s: _pairs(s.claims.runs), after=TUNED)
def variance_runs(s: Settings, ratios: Rows) -> list[Cell]:
    return _tuned(s, _of_figures(s, ratios), _with_ends([s.figure_sigma]))


@twins(runs=lambda s: _pairs(s.runs), after=TUNED)
def size_runs(s: Settings, ratios: Rows) -> list[Cell]:
    sigmas, sizes = _with_ends([s.figure_sigma]), s.assumptions.n_features
    return _tuned(s, _of_figures(s, ratios)[:1], sigmas, n_features=sizes)


variance = study.figure(
    "mountain_car_variance",
    title="Mountain Car: variance of the return",
    source="GQ(σ,λ), Figure 5",
    caption=lambda s: (
        f"Above, as in the paper: the variance of the return across {s.claims.runs:,} runs, by "
        "episode. Below, our additions: its mean over episodes, by σ and by the number of features."
    ),
    table=".tables:variance",
    plot=".plots:variance",
    inputs={
        "curves": variance_runs,
        "judged": judged_runs,
        **large_alpha_runs,
        "sizes": size_runs,
        **TUNED,
    },
)
study.claim(
    "G5",
    "An intermediate σ has the least variance on Mountain Car",
    ".claims:least_variance",
    inputs={"plotted": judged_runs, **large_alpha_runs},
    figure=variance,
    where="Any saving is below 10% at Figure 4's step sizes; at α = 0.01 our runs cannot tell.",
    outcomes={"plotted": "fails", "large_alpha": "inconclusive"},
)

# Tables 1 and 2

case_runs = {
    "dynamic": singles(
        lambda s, ratios: _tuned(s, _of_table(s, ratios), s.dynamic_sigmas), after=TUNED
    ),
    "ends": singles(
        lambda s, ratios: _tuned(s, _of_table(s, ratios), [0.0, 1.0]),
        runs=lambda s: s.runs * s.repeats,
        after=TUNED,
    ),
}
case_shares = study.figure(
    "case_statistics",
    title="Mountain Car: how often an intermediate σ beats both ends",
    source="GQ(σ,λ), Tables 1 and 2",
    caption=lambda s: (
        f"The share of {len(s.dynamic_sigmas)} dynamic σ whose mean return over {s.runs} runs is "
        "above that of both σ = 0 and σ = 1 (case I), of one (II) or of neither (III)."
    ),
    table=".cases:table",
    plot=".cases:typeset",
    typeset=True,
    inputs=case_runs | TUNED,
)
study.claim(
    "G6",
    "On Mountain Car, more intermediate σ beat both σ = 0 and σ = 1 than beat one, or neither",
    ".claims:case_one",
    inputs=case_runs,
    figure=case_shares,
    where="We see no such lead, but the counts are too noisy to rule out a small one.",
    outcomes={"overall": "inconclusive"},
)

# Beyond the paper


def _varying(s: Settings, ratios: Rows, group: str) -> list[Cell]:
    """Departures from the figures' setting at the smallest α."""
    a = s.assumptions
    grids: dict[str, dict[str, Any]] = {
        "step_sizes": {"alpha": a.alphas, "step_size_ratio": a.step_size_ratios},
        "n_features": {"n_features": a.n_features},
        "hashed": {"tiles": ["hashed"], "n_features": a.hashed_n_features},
        "exploration": {"exploration_rate": a.exploration_rates},
    }
    return _tuned(s, _of_figures(s, ratios)[:1], _with_ends(a.dynamic_sigmas), **grids[group])


study.figure(
    "mountain_car_assumptions",
    title="Mountain Car: the effect of σ under other settings",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "Mean return over the paper's ranges of α, η and p, with hashed tiles, and by the "
        f"exploration rate. With {s.assumptions.runs} runs a point, only large effects show."
    ),
    table=".tables:mean_returns",
    plot=".plots:assumptions",
    inputs={
        group: singles(
            partial(_varying, group=group), runs=lambda s: s.assumptions.runs, after=TUNED
        )
        for group in ("step_sizes", "n_features", "hashed", "exploration")
    },
)
