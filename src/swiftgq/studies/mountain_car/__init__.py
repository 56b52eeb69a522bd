"""Control by GQ(σ,λ) on Mountain Car (arXiv:1909.02877)."""

from typing import Annotated, Any

from swiftgq.study import (
    Cell,
    Cost,
    Fraction,
    Fractions,
    InnerFractions,
    Rows,
    Runs,
    Section,
    StepSizes,
    Study,
    grid,
    listed,
    vary,
    whole,
)

_FEATURES = whole(96, 65_536)
Sizes = Annotated[list[int], grid(_FEATURES)]


class Assumptions(Section):
    runs: Runs = 20
    dynamic_sigmas: InnerFractions = [0.25, 0.5, 0.75]
    alphas: StepSizes = [0.001, 0.002, 0.01, 0.02]
    n_features: Sizes = [128, 256, 512, 1024, 2048]
    exploration_rates: Fractions = [0.001, 0.01, 0.03, 0.1, 0.2]
    hashed_n_features: Sizes = [128, 256, 512, 1024, 2048, 8192]


class Settings(Section):
    runs: Runs = 100
    episodes: Annotated[int, whole(1, 10_000)] = 400
    tuning_runs: Runs = 20
    alphas: StepSizes = [0.001, 0.002]
    n_features: Sizes = [512, 1024, 2048]
    figure_n_features: Annotated[int, _FEATURES] = 1024
    step_size_ratios: StepSizes = [2.0**i for i in range(-10, 1)]
    tuning_sigmas: Fractions = [0, 0.5, 1]
    dynamic_sigmas: InnerFractions = [i / 50 for i in range(1, 50)]
    sigma_spread: Fraction = 0.01
    gamma: Fraction = 0.99
    lambda_: Fraction = 0.99
    exploration_rate: Fraction = 0.01
    step_limit: Annotated[int, whole(1, 30_000)] = 1000
    assumptions: Assumptions = Assumptions()

    @property
    def sigmas(self) -> list[float]:
        return [0.0, *self.dynamic_sigmas, 1.0]


study = Study(
    Settings,
    quick={
        "runs": 15,
        "episodes": 200,
        "tuning_runs": 3,
        "step_size_ratios": [0.0009765625, 0.015625, 0.25],
        "dynamic_sigmas": [0.1, 0.3, 0.5, 0.7, 0.9],
        "assumptions": {
            "runs": 5,
            "dynamic_sigmas": [0.5],
            "alphas": [0.001, 0.01],
            "n_features": [256, 1024],
            "exploration_rates": [0.01, 0.1],
            "hashed_n_features": [256, 2048],
        },
    },
)


def cost(cell: Cell) -> Cost:
    steps = cell["step_limit"] if cell["hashed"] else min(250, cell["step_limit"])
    return Cost(
        2e-4 + 1e-7 * steps * cell["episodes"], 1e-3 * cell["n_features"], 2 * cell["episodes"]
    )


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


def _ratio_tuning(s: Settings, sizes: list[int]) -> list[Cell]:
    bases = vary({}, alpha=s.alphas, n_features=sizes, step_size_ratio=s.step_size_ratios)
    return _cells(s, bases, s.tuning_sigmas)


def _every_sigma(s: Settings, ratios: Rows) -> list[Cell]:
    return _cells(s, [_tuned(row) for row in ratios], s.sigmas)


def _selected(s: Settings, sigmas: Rows) -> list[Cell]:
    return [
        cell for row in sigmas for cell in _cells(s, [_tuned(row)], [0.0, row["best_return"], 1.0])
    ]


def variants(s: Settings, ratios: Rows) -> list[tuple[str, Cell]]:
    """Departures from the figures' setting at the smallest α, each with the group it belongs to."""
    base = _tuned(ratios[0])
    a = s.assumptions
    groups = {
        "step_sizes": vary(base, alpha=a.alphas, step_size_ratio=s.step_size_ratios),
        "n_features": vary(base, n_features=a.n_features),
        "exploration": vary(base, exploration_rate=a.exploration_rates),
        "hashed": vary(base, hashed=[True], n_features=a.hashed_n_features),
    }
    return [(group, cell) for group, cells in groups.items() for cell in cells]


def _assumed(s: Settings, ratios: Rows) -> list[Cell]:
    bases = [cell for _, cell in variants(s, ratios)]
    return _cells(s, bases, [0.0, *s.assumptions.dynamic_sigmas, 1.0])


def _guess(s: Settings, sizes: list[int]) -> Rows:
    return vary({"step_size_ratio": 1.0, "best_return": 0.5}, alpha=s.alphas, n_features=sizes)


def _tuning(cells: Any, **options: Any) -> Any:
    return study.sweep(
        ".simulate:run", cells, runs=lambda s: s.tuning_runs, cost=cost, tuning=True, **options
    )


def _reported(cells: Any, **options: Any) -> Any:
    return study.sweep(".simulate:run", cells, runs=lambda s: s.runs, cost=cost, **options)


figure_ratios = study.choice(
    "choose_figure_ratios",
    table=".tables:choose_ratios",
    inputs={"runs": _tuning(lambda s: _ratio_tuning(s, [s.figure_n_features]))},
    guess=lambda s: _guess(s, [s.figure_n_features]),
)
table_ratios = study.choice(
    "choose_table_ratios",
    table=".tables:choose_ratios",
    inputs={"runs": _tuning(lambda s: _ratio_tuning(s, s.n_features))},
    guess=lambda s: _guess(s, s.n_features),
)
sigma_tuning = _tuning(
    lambda s, ratios: [cell for cell in _every_sigma(s, ratios) if 0 < cell["sigma"] < 1],
    after={"ratios": figure_ratios},
)
sigmas = study.choice(
    "choose_sigmas",
    table=".tables:choose_sigmas",
    inputs={"runs": sigma_tuning, "ratios": figure_ratios},
    guess=lambda s: _guess(s, [s.figure_n_features]),
)
return_runs = _reported(_selected, after={"sigmas": sigmas})
variance_runs = _reported(_every_sigma, after={"ratios": figure_ratios})
case_runs = _reported(_every_sigma, after={"ratios": table_ratios})
assumption_runs = study.sweep(
    ".simulate:run",
    _assumed,
    runs=lambda s: s.assumptions.runs,
    cost=cost,
    after={"ratios": figure_ratios},
)


def _method(s: Settings) -> str:
    return (
        f"{s.runs} runs of {s.episodes} episodes with p = {s.figure_n_features} and exploration "
        f"rate {s.exploration_rate:g}; η and the dynamic σ were "
        f"selected on {s.tuning_runs} other runs."
    )


returns = study.figure(
    "mountain_car_returns",
    title="Mountain Car: return",
    source="GQ(σ,λ), Figure 4",
    caption=lambda s: (
        "Mean return by episode for σ = 0, σ = 1 and the dynamic σ with the best return, at "
        f"α = {listed(s.alphas)}. " + _method(s)
    ),
    table=".tables:mountain_car_returns",
    plot=".plots:mountain_car_returns",
    inputs={"runs": return_runs, "sigmas": sigmas},
)
variance = study.figure(
    "mountain_car_variance",
    title="Mountain Car: variance of the return",
    source="GQ(σ,λ), Figure 5",
    caption=lambda s: (
        "Variance across runs of the return: by episode for σ = 0, σ = 1 and the dynamic σ "
        "with the least variance, and averaged over episodes for every σ. " + _method(s)
    ),
    table=".tables:mountain_car_variance",
    plot=".plots:mountain_car_variance",
    inputs={"runs": variance_runs, "sigmas": sigmas},
)
case_shares = study.figure(
    "case_statistics",
    title="Mountain Car: how often an intermediate σ beats both ends",
    source="GQ(σ,λ), Tables 1 and 2",
    caption=lambda s: (
        f"The share of {len(s.dynamic_sigmas)} dynamic σ whose mean return over "
        f"{s.runs} runs is above that of both σ = 0 and σ = 1 (case I), of one (II) "
        "or of neither (III), beside the paper's shares."
    ),
    table=".tables:case_statistics",
    plot=".case_table:case_statistics",
    typeset=True,
    inputs={"runs": case_runs, "ratios": table_ratios},
)
study.figure(
    "mountain_car_assumptions",
    title="Mountain Car: the effect of σ under other settings",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "Mean return by σ over the paper's α and η grids, the number of features, the "
        "exploration rate, and tiles hashed into p features, from "
        f"{s.assumptions.runs} runs each. Whatever is not varied is as in the "
        f"return figure at α = {s.alphas[0]:g}."
    ),
    table=".tables:mountain_car_assumptions",
    plot=".plots:mountain_car_assumptions",
    inputs={"runs": assumption_runs, "ratios": figure_ratios},
)

study.claim(
    "G4",
    "An intermediate σ has the best Mountain Car return",
    ".claims:best_return",
    inputs={"runs": variance_runs, "sigmas": sigmas, "assumed": assumption_runs},
    figure=returns,
)
study.claim(
    "G5",
    "Dynamic σ has the least variance",
    ".claims:least_variance",
    inputs={"runs": variance_runs, "sigmas": sigmas, "assumed": assumption_runs},
    figure=variance,
)
study.claim(
    "G6",
    "Case I is the most frequent, by more than chance",
    ".claims:case_one",
    inputs={"table": case_shares, "sigmas": sigmas, "assumed": assumption_runs},
    figure=case_shares,
)
