"""Policy evaluation by GQ(σ,λ) on Baird's star, Boyan's chain and cart-pole (arXiv:1909.02877).

Step sizes are tuned in two stages: the whole grid at a few σ, and then, at every σ, the winners of
the two nearest of those, with α also half an octave up and down.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Annotated, Any, Literal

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
    real,
    vary,
    whole,
)

DOMAINS = ("baird", "boyan", "cart_pole")
NAMES = {
    "two_state": "the two-state example",
    "baird": "Baird's star",
    "boyan": "Boyan's chain",
    "cart_pole": "cart-pole",
}
CRITERIA = {"mean_mspbe": "time average", "late_mspbe": "last half"}
PAPER_LAMBDA = 0.99

Steps = Annotated[int, whole(100, 200_000)]
Ratios = Annotated[list[float], grid(real(0, 1000))]


class Domain(Section):
    lambda_: Fraction
    steps: Steps
    alphas: StepSizes
    step_size_ratios: Ratios


def _domain(lambda_: float, steps: int, doublings: range, greatest_ratio: int) -> Domain:
    return Domain(
        lambda_=lambda_,
        steps=steps,
        alphas=[0.01 * 2.0**i for i in doublings],
        step_size_ratios=[0, *(4.0**i for i in range(-5, 5) if 4.0**i <= greatest_ratio)],
    )


class Settings(Section):
    runs: Runs = 100
    tuning_runs: Runs = 10
    dynamic_sigmas: InnerFractions = [i / 50 for i in range(1, 50)]
    coarse_sigmas: Fractions = [0, 0.25, 0.5, 0.75, 1]
    sigma_spread: Fraction = 0.01
    second_lambda: Fraction = PAPER_LAMBDA
    estimate: Literal["exact", "empirical"] = "exact"
    empirical_steps: Annotated[int, whole(1000, 100_000_000)] = 1_000_000
    baird: Domain = _domain(0, 20_000, range(-10, 7), 64)
    boyan: Domain = _domain(0.5, 10_000, range(-2, 8), 256)
    cart_pole: Domain = _domain(0.5, 30_000, range(-7, 1), 1)


study = Study(
    Settings,
    quick={
        "runs": 20,
        "tuning_runs": 2,
        "dynamic_sigmas": [0.1, 0.3, 0.5, 0.7, 0.9],
        "coarse_sigmas": [0, 0.5, 1],
        "baird": {"step_size_ratios": [0, 0.25, 4, 64]},
        "boyan": {"step_size_ratios": [0, 0.25, 4]},
        "cart_pole": {"step_size_ratios": [0, 0.25]},
    },
)


def cost(cell: Cell) -> Cost:
    return Cost(1e-4 + 3e-8 * cell["steps"], 1.5e-3 * cell["steps"])


def _curve_cost(cell: Cell) -> Cost:
    return cost(cell)._replace(result_bytes=7000)


def lambdas(s: Settings, domain: str) -> tuple[float, float]:
    """The domain's own λ, and the second one. They may be equal."""
    return getattr(s, domain).lambda_, s.second_lambda


def _problems(s: Settings) -> list[tuple[str, float]]:
    return [(name, x) for name in DOMAINS for x in dict.fromkeys(lambdas(s, name))]


def _cell(s: Settings, domain: str, lambda_: float, sigma: float, printed: bool = False) -> Cell:
    return {
        "domain": domain,
        "state_only": printed,
        "steps": getattr(s, domain).steps,
        "lambda_": lambda_,
        "sigma": sigma,
        "sigma_spread": s.sigma_spread if 0 < sigma < 1 else 0.0,
        "empirical_steps": s.empirical_steps if s.estimate == "empirical" else 0,
    }


def _grid(s: Settings, base: Cell) -> list[Cell]:
    domain = getattr(s, base["domain"])
    return vary(base, alpha=domain.alphas, step_size_ratio=domain.step_size_ratios)


def _coarse(s: Settings) -> Iterator[Cell]:
    for problem, sigma in product(_problems(s), s.coarse_sigmas):
        yield from _grid(s, _cell(s, *problem, sigma))


def _fine(s: Settings, coarse: Rows) -> list[Cell]:
    cells = []
    for problem, sigma in product(_problems(s), [0.0, *s.dynamic_sigmas, 1.0]):
        winners = [row for row in coarse if (row["domain"], row["lambda_"]) == problem]
        winners.sort(key=lambda row: abs(row["sigma"] - sigma))
        tried = {
            (float(f"{row['alpha'] * factor:.3g}"), row["step_size_ratio"])
            for row in winners[: 2 * len(CRITERIA)]
            for factor in (2**-0.5, 1, 2**0.5)
        }
        base = _cell(s, *problem, sigma)
        cells += [base | {"alpha": alpha, "step_size_ratio": eta} for alpha, eta in sorted(tried)]
    return cells


def _reported(s: Settings, rows: Rows, printed: bool = False) -> list[Cell]:
    keys = "domain", "lambda_", "sigma", "alpha", "step_size_ratio"
    distinct = dict.fromkeys(tuple(row[key] for key in keys) for row in rows)
    return [
        _cell(s, domain, lambda_, sigma, printed) | {"alpha": alpha, "step_size_ratio": eta}
        for domain, lambda_, sigma, alpha, eta in distinct
    ]


def plotted_sigmas(s: Settings) -> list[float]:
    """Both ends, and at most ten of the dynamic σ."""
    stride = -(-len(s.dynamic_sigmas) // 10)
    return [0.0, *s.dynamic_sigmas[stride - 1 :: stride], 1.0]


def _guess(s: Settings, sigmas: list[float]) -> Rows:
    return [
        {"domain": name, "lambda_": lambda_, "sigma": sigma, "alpha": alpha, "step_size_ratio": 0}
        for (name, lambda_), sigma, alpha in product(_problems(s), sigmas, (0.001, 0.01))
    ]


def _tuning(cells: Callable[..., Iterable[Cell]], **options: Any) -> Any:
    return study.sweep(
        ".simulate:run", cells, runs=lambda s: s.tuning_runs, cost=cost, tuning=True, **options
    )


coarse = study.choice(
    "choose_coarse_prediction",
    table=".tables:choose_step_sizes",
    inputs={"runs": _tuning(_coarse)},
    guess=lambda s: _guess(s, s.coarse_sigmas),
)
best = study.choice(
    "choose_prediction",
    table=".tables:choose_sigmas",
    inputs={"runs": _tuning(_fine, after={"coarse": coarse})},
    guess=lambda s: _guess(s, plotted_sigmas(s)),
)
runs = study.sweep(
    ".simulate:run",
    lambda s, best: _reported(s, best),
    runs=lambda s: s.runs,
    cost=_curve_cost,
    after={"best": best},
)


def _printed_grid(s: Settings) -> list[Cell]:
    """σ has no effect with these features, so one σ tunes for all."""
    bases = (_cell(s, name, getattr(s, name).lambda_, 0.0, printed=True) for name in DOMAINS)
    return [cell for base in bases for cell in _grid(s, base)]


printed_best = study.choice(
    "choose_as_printed",
    table=".tables:choose_as_printed",
    inputs={"runs": _tuning(_printed_grid)},
    guess=lambda s: _guess(s, [0.0]),
)
printed_runs = study.sweep(
    ".simulate:run",
    lambda s, best: _reported(s, best, printed=True),
    runs=lambda s: s.runs,
    cost=_curve_cost,
    after={"best": printed_best},
)


def _method(s: Settings) -> str:
    return (
        f"The MSPBE uses the {s.estimate} A, b and M. Step sizes were selected on {s.tuning_runs} "
        f"tuning runs, and the results are geometric means of {s.runs} other runs."
    )


study.figure(
    "mspbe_curves",
    title="GQ(σ,λ): prediction error",
    source="GQ(σ,λ), Figure 3",
    caption=lambda s: (
        "MSPBE and root mean squared value error for σ = 0, σ = 1 and the best of "
        f"{len(s.dynamic_sigmas)} dynamic σ by time-averaged MSPBE, with a block of features for "
        "each action. Each σ has its own MSPBE; the value error is common to all. Each also has "
        "its own step sizes, and η = 0 is the semi-gradient method. " + _method(s)
    ),
    table=".tables:curves",
    plot=".plots:curves",
    inputs={"runs": runs, "best": best},
)
by_sigma = study.figure(
    "mspbe_by_sigma",
    title="GQ(σ,λ): prediction error against σ",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "The MSPBE of each σ with its own step sizes, as a multiple of that of the better of σ = 0 "
        "and σ = 1. Below 1, a dynamic σ beats both. Each row is tuned for what it shows: the "
        "average over all steps, or over the last half. " + _method(s)
    ),
    table=".tables:by_sigma",
    plot=".plots:by_sigma",
    inputs={"runs": runs, "best": best},
)
study.figure(
    "mspbe_as_printed",
    title="GQ(σ,λ): prediction error with the features as printed",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "The three domains with the paper's features of the state alone. The sampled and the "
        "expected next features are then equal, so every σ has the same curve. " + _method(s)
    ),
    table=".tables:curves",
    plot=".plots:curves",
    inputs={"runs": printed_runs, "best": printed_best},
)
study.claim(
    "G3",
    "Dynamic σ has the lowest MSPBE on all three domains",
    ".claims:least_error",
    inputs={"runs": runs, "best": best},
    figure=by_sigma,
)
