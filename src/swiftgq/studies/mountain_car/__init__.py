"""Control by GQ(σ,λ) on Mountain Car (arXiv:1909.02877). See docs/mountain-car.md."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from swiftgq.studies.mountain_car.settings import QUICK, Settings
from swiftgq.study import Cell, Cost, Rows, Study, listed, vary

study = Study(Settings, quick=QUICK)
_GROWING = ("alpha", "step_size_ratio", "exploration_rate")


def _cost(cell: Cell) -> Cost:
    steps = min(200 if cell["tiles"] == "exact" else 700, cell["step_limit"]) * cell["episodes"]
    return Cost(2e-4 + 7e-8 * steps, 1e-3 * cell["n_features"], 2 * cell["episodes"])


def _cells(s: Settings, base: Cell, sigmas: list[float], **grids: Iterable[Any]) -> list[Cell]:
    """Every combination of the grids, with σ last. What `base` leaves out is as usual."""
    shared = ("episodes", "step_limit", "gamma", "lambda_", "exploration_rate")
    usual = {name: getattr(s, name) for name in shared}
    usual |= {"n_features": s.figure_n_features, "tiles": "exact", "schedule": False}
    return [
        cell | {"sigma_spread": s.sigma_spread if 0 < cell["sigma"] < 1 else 0.0}
        for cell in vary(usual | base, **grids, sigma=sigmas)
    ]


def _with_ends(dynamic_sigmas: list[float]) -> list[float]:
    return [0.0, *dynamic_sigmas, 1.0]


def _tuned(s: Settings, ratios: Rows, sigmas: list[float], **grids: Iterable[Any]) -> list[Cell]:
    """The cells of each α and p, at the η that was selected for them."""
    bases = (
        {key: row[key] for key in ("alpha", "n_features", "step_size_ratio")} for row in ratios
    )
    return [cell for base in bases for cell in _cells(s, base, sigmas, **grids)]


_sweep = partial(study.sweep, ".simulate:run", cost=_cost)


def _choose_ratios(name: str, sizes: Callable[[Settings], list[int]]) -> Any:
    def cells(s: Settings) -> list[Cell]:
        sigmas, ratios = s.tuning_sigmas, s.step_size_ratios
        return _cells(s, {}, sigmas, alpha=s.alphas, n_features=sizes(s), step_size_ratio=ratios)

    return study.choice(
        name,
        table=".tables:choose_ratios",
        inputs={"runs": _sweep(cells, runs=lambda s: s.tuning_runs, tuning=True)},
        guess=lambda s: vary({"step_size_ratio": 1.0}, alpha=s.alphas, n_features=sizes(s)),
    )


figure_ratios = _choose_ratios("choose_figure_ratios", lambda s: [s.figure_n_features])
table_ratios = _choose_ratios("choose_table_ratios", lambda s: s.n_features)
_as_in_figures = partial(_sweep, after={"ratios": figure_ratios})
_as_in_table = partial(_sweep, after={"ratios": table_ratios})

curve_runs = _as_in_figures(
    lambda s, ratios: _tuned(s, ratios, _with_ends([s.figure_sigma])), runs=lambda s: s.runs
)
claim_runs = _as_in_figures(
    lambda s, ratios: _tuned(s, ratios, _with_ends(s.claims.dynamic_sigmas)),
    runs=lambda s: s.claims.runs,
)
grid_runs = _as_in_figures(
    lambda s, ratios: _tuned(s, ratios, s.dynamic_sigmas), runs=lambda s: s.runs
)
schedule_runs = _as_in_figures(
    lambda s, ratios: _tuned(s, ratios, [0.5], schedule=[True]),
    runs=lambda s: s.claims.schedule_runs,
)
size_runs = _as_in_figures(
    lambda s, ratios: _tuned(
        s, ratios[:1], _with_ends([s.figure_sigma]), n_features=s.assumptions.n_features
    ),
    runs=lambda s: s.runs,
)
case_runs = {
    "dynamic": _as_in_table(
        lambda s, ratios: _tuned(s, ratios, s.dynamic_sigmas), runs=lambda s: s.runs
    ),
    "ends": _as_in_table(
        lambda s, ratios: _tuned(s, ratios, _with_ends([])), runs=lambda s: s.runs * s.repeats
    ),
}
unstable_runs = _sweep(
    lambda s: _cells(
        s,
        s.near_instability.model_dump(include={"alpha", "step_size_ratio"}),
        _with_ends(s.near_instability.dynamic_sigmas),
    ),
    runs=lambda s: s.near_instability.runs,
)


def _growing(name: str) -> Any:
    """One setting over its grid in `robustness`, with the other two at their least."""

    def cells(s: Settings) -> list[Cell]:
        grids = {key: getattr(s.robustness, f"{key}s") for key in _GROWING}
        least = {key: values[0] for key, values in grids.items()}
        return _cells(s, least, _with_ends(s.robustness.dynamic_sigmas), **{name: grids[name]})

    return _sweep(cells, runs=lambda s: s.robustness.runs)


def _assuming(grids: Callable[[Any], dict[str, Any]]) -> Any:
    """Departures from the figures' setting at the smallest α, from the section `assumptions`."""
    return _as_in_figures(
        lambda s, ratios: _tuned(
            s, ratios[:1], _with_ends(s.assumptions.dynamic_sigmas), **grids(s.assumptions)
        ),
        runs=lambda s: s.assumptions.runs,
    )


_ASSUMPTIONS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "step_sizes": lambda a: {"alpha": a.alphas, "step_size_ratio": a.step_size_ratios},
    "n_features": lambda a: {"n_features": a.n_features},
    "hashed": lambda a: {"tiles": ["hashed"], "n_features": a.hashed_n_features},
    "collision_table": lambda a: {"tiles": ["collision_table"], "n_features": a.hashed_n_features},
    "exploration": lambda a: {"exploration_rate": a.exploration_rates},
}


def _method(s: Settings) -> str:
    return (
        f"Runs last {s.episodes} episodes, with p = {s.figure_n_features} and exploration rate "
        f"{s.exploration_rate:g}; η was selected on {s.tuning_runs} other runs."
    )


returns = study.figure(
    "mountain_car_returns",
    title="Mountain Car: return",
    source="GQ(σ,λ), Figure 4",
    caption=lambda s: (
        f"Above, our version of the paper's figure: the mean return of {s.runs} runs by episode, "
        f"at α = {listed(s.alphas)}. Below, the mean over all episodes by σ: each dynamic σ on "
        f"{s.runs} runs, whose grey dots scatter with the noise of so few, and the σ that decide "
        f"the verdict on {s.claims.runs:,}. {_method(s)}"
    ),
    table=".tables:returns",
    plot=".plots:returns",
    inputs={
        "curves": curve_runs,
        "judged": claim_runs,
        "grid": grid_runs,
        "schedule": schedule_runs,
        "ratios": figure_ratios,
    },
)
variance = study.figure(
    "mountain_car_variance",
    title="Mountain Car: variance of the return",
    source="GQ(σ,λ), Figure 5",
    caption=lambda s: (
        f"Above, our version of the paper's figure: the variance of the return across {s.runs} "
        f"runs, by episode, and its mean over episodes by p. Below, on {s.claims.runs:,} runs: "
        "that mean by σ, the share of runs that stall (an episode reaches the step limit after the "
        f"first quarter), and the variance of the other runs after the first quarter. {_method(s)}"
    ),
    table=".tables:variance",
    plot=".plots:variance",
    inputs={
        "curves": curve_runs,
        "judged": claim_runs,
        "sizes": size_runs,
        "ratios": figure_ratios,
    },
)
case_shares = study.figure(
    "case_statistics",
    title="Mountain Car: how often an intermediate σ beats both ends",
    source="GQ(σ,λ), Tables 1 and 2",
    caption=lambda s: (
        f"The share of {len(s.dynamic_sigmas)} dynamic σ whose mean return over "
        f"{s.runs} runs is above that of both σ = 0 and σ = 1 (case I), of one (II) "
        "or of neither (III), beside the paper's shares and what such a table shows on average."
    ),
    table=".cases:table",
    plot=".case_table:typeset",
    typeset=True,
    inputs=case_runs | {"ratios": table_ratios},
)
study.figure(
    "mountain_car_robustness",
    title="Mountain Car: σ as learning nears instability",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "Mean return and the share of diverged runs by σ, as α, η and the exploration rate grow "
        f"one at a time ({s.robustness.runs} runs), and with α and η both large "
        f"({s.near_instability.runs} runs of a setting fixed in advance)."
    ),
    table=".tables:by_group",
    plot=".other_settings:robustness",
    finding=".claims:robustness",
    inputs={name: _growing(name) for name in _GROWING} | {"near_instability": unstable_runs},
)
study.figure(
    "mountain_car_assumptions",
    title="Mountain Car: the effect of σ under other settings",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "Mean return over the paper's ranges of α and η, three ways to fit tiles into p features, "
        f"and the exploration rate, from {s.assumptions.runs} runs each: enough for large effects "
        f"only. Whatever is not varied is as in the return figure at α = {s.alphas[0]:g}."
    ),
    table=".tables:by_group",
    plot=".other_settings:assumptions",
    inputs={name: _assuming(grids) for name, grids in _ASSUMPTIONS.items()},
)

study.claim(
    "G4",
    "An intermediate σ has the best Mountain Car return",
    ".claims:best_return",
    inputs={"runs": claim_runs, "unstable": unstable_runs},
    figure=returns,
)
study.claim(
    "G5",
    "Dynamic σ has the least variance",
    ".claims:least_variance",
    inputs={"runs": claim_runs, "sizes": size_runs},
    figure=variance,
)
study.claim(
    "G6",
    "Beating both ends is the most frequent case",
    ".claims:case_one",
    inputs=case_runs,
    figure=case_shares,
)
