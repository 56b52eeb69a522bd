"""Policy evaluation by GQ(σ,λ) on Baird's star, Boyan's chain and cart-pole (arXiv:1909.02877)."""

from typing import Annotated, Literal

from swiftgq.study import (
    Cell,
    Cost,
    Fraction,
    InnerFractions,
    Rows,
    Runs,
    Section,
    StepSizes,
    Study,
    vary,
    whole,
)

DOMAINS = ("baird", "boyan", "cart_pole")
Steps = Annotated[int, whole(100, 200_000)]
_TUNED = ("sigma", "alpha", "step_size_ratio")


class Domain(Section):
    lambda_: Fraction
    steps: Steps
    alphas: StepSizes
    step_size_ratios: StepSizes


class Settings(Section):
    runs: Runs = 100
    tuning_runs: Runs = 10
    dynamic_sigmas: InnerFractions = [i / 50 for i in range(1, 50)]
    sigma_spread: Fraction = 0.01
    estimate: Literal["exact", "empirical"] = "exact"
    empirical_steps: Annotated[int, whole(1000, 100_000_000)] = 1_000_000
    baird: Domain = Domain(
        lambda_=0,
        steps=20_000,
        alphas=[0.005, 0.01, 0.02, 0.04, 0.08],
        step_size_ratios=[0.25, 1, 4, 16],
    )
    boyan: Domain = Domain(
        lambda_=0.5,
        steps=10_000,
        alphas=[0.01, 0.02, 0.04, 0.08, 0.16, 0.32],
        step_size_ratios=[4.0**i for i in range(-5, 1)],
    )
    cart_pole: Domain = Domain(
        lambda_=0.5,
        steps=30_000,
        alphas=[0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008],
        step_size_ratios=[4.0**i for i in range(-5, 1)],
    )


study = Study(
    Settings, quick={"runs": 20, "tuning_runs": 3, "dynamic_sigmas": [0.1, 0.3, 0.5, 0.7, 0.9]}
)


def cost(cell: Cell) -> Cost:
    return Cost(
        5e-4 + 8e-8 * cell["steps"], 1.5e-3 * cell["steps"], 16_000 if cell["record_weights"] else 0
    )


def _cell(s: Settings, domain: str, state_only: bool, sigma: float) -> Cell:
    return {
        "domain": domain,
        "state_only": state_only,
        "steps": getattr(s, domain).steps,
        "lambda_": getattr(s, domain).lambda_,
        "sigma": sigma,
        "sigma_spread": s.sigma_spread if 0 < sigma < 1 else 0.0,
        "empirical_steps": s.empirical_steps if s.estimate == "empirical" else 0,
        "record_weights": False,
    }


def _tuning(s: Settings, state_only: bool, dynamic: list[float]) -> list[Cell]:
    cells = []
    for name in DOMAINS:
        domain = getattr(s, name)
        for sigma in [0.0, *dynamic, 1.0]:
            base = _cell(s, name, state_only, sigma)
            cells += vary(base, alpha=domain.alphas, step_size_ratio=domain.step_size_ratios)
    return cells


def _tuned(s: Settings, state_only: bool, chosen: Rows) -> list[Cell]:
    return [
        _cell(s, c["domain"], state_only, c["sigma"]) | {k: c[k] for k in _TUNED} for c in chosen
    ]


def _guess(s: Settings) -> Rows:
    return vary({"alpha": 0.01, "step_size_ratio": 1.0}, domain=DOMAINS, sigma=[0.0, 0.5, 1.0])


tuning = study.sweep(
    ".simulate:run",
    lambda s: _tuning(s, False, s.dynamic_sigmas),
    runs=lambda s: s.tuning_runs,
    cost=cost,
    tuning=True,
)
printed_tuning = study.sweep(
    ".simulate:run",
    lambda s: _tuning(s, True, [s.dynamic_sigmas[len(s.dynamic_sigmas) // 2]]),
    runs=lambda s: s.tuning_runs,
    cost=cost,
    tuning=True,
)
best = study.choice(
    "choose_prediction", table=".tables:choose", inputs={"runs": tuning}, guess=_guess
)
printed_best = study.choice(
    "choose_as_printed", table=".tables:choose", inputs={"runs": printed_tuning}, guess=_guess
)
curve_runs = study.sweep(
    ".simulate:run",
    lambda s, best: _tuned(s, False, best),
    runs=lambda s: s.runs,
    cost=cost,
    after={"best": best},
)
printed_runs = study.sweep(
    ".simulate:run",
    lambda s, best: _tuned(s, True, best),
    runs=lambda s: s.runs,
    cost=cost,
    after={"best": printed_best},
)


def _method(s: Settings) -> str:
    return (
        f"The MSPBE uses the {s.estimate} A, b and M. Step sizes were selected by time-averaged "
        f"MSPBE on {s.tuning_runs} tuning runs. Curves are means of {s.runs} other runs."
    )


curves = study.figure(
    "mspbe_curves",
    title="GQ(σ,λ): prediction error",
    source="GQ(σ,λ), Figure 3",
    caption=lambda s: (
        "MSPBE and root mean squared value error for σ = 0, σ = 1 and the best of "
        f"{len(s.dynamic_sigmas)} dynamic σ, with a block of features for each "
        "action. Each σ has its own MSPBE; the value error is common to all. " + _method(s)
    ),
    table=".tables:curves",
    plot=".plots:curves",
    inputs={"runs": curve_runs, "best": best},
)
study.figure(
    "mspbe_as_printed",
    title="GQ(σ,λ): prediction error with the features as printed",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "The three domains with the paper's features of the state alone, under which the "
        "sampled and the expected next features are equal. " + _method(s)
    ),
    table=".tables:curves",
    plot=".plots:curves",
    inputs={"runs": printed_runs, "best": printed_best},
)

study.claim(
    "G3",
    "Dynamic σ has the lowest MSPBE on all three domains",
    ".claims:least_error",
    inputs={"runs": curve_runs, "printed_runs": printed_runs, "best": best},
    figure=curves,
)
