"""Policy evaluation by GQ(σ,λ) on Baird's star, Boyan's chain and cart-pole (arXiv:1909.02877)."""

from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from swiftgq.pipeline.fields import (
    Fraction,
    InnerFractions,
    Runs,
    Section,
    StepSizes,
    at_most,
    whole,
)
from swiftgq.pipeline.study import Cell, Choice, Context, Cost, Figure, sweep, vary

DOMAINS = ("baird", "boyan", "cart_pole")
Steps = Annotated[int, whole(100, 200_000)]
_TUNED = ("sigma", "alpha", "step_size_ratio")


class Domain(Section):
    lambda_: Fraction
    steps: Steps
    alphas: StepSizes
    step_size_ratios: StepSizes


class Settings(Section):
    runs: Runs
    tuning_runs: Runs
    dynamic_sigmas: InnerFractions
    sigma_spread: Fraction
    estimate: Literal["exact", "empirical"]
    empirical_steps: Annotated[int, whole(1000, 100_000_000)]
    baird: Domain
    boyan: Domain
    cart_pole: Domain

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        domains = (getattr(self, name) for name in DOMAINS)
        cells = sum(len(d.alphas) * len(d.step_size_ratios) for d in domains)
        cells *= len(self.dynamic_sigmas) + 2
        at_most(50_000, "the tuning grid (σ × alphas × step_size_ratios)", cells)
        at_most(1_000_000, f"tuning_runs × its {cells} cells", self.tuning_runs, cells)
        return self


def cost(cell: Cell) -> Cost:
    return Cost(5e-4 + 8e-8 * cell["steps"], 1.5e-3 * cell["steps"])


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


def _tuning(s: Settings, state_only: bool, dynamic: list[float]) -> tuple[list[Cell], int]:
    cells = []
    for name in DOMAINS:
        domain = getattr(s, name)
        for sigma in [0.0, *dynamic, 1.0]:
            base = _cell(s, name, state_only, sigma)
            cells += vary(base, alpha=domain.alphas, step_size_ratio=domain.step_size_ratios)
    return cells, s.tuning_runs


def _tuned(s: Settings, state_only: bool, chosen: list[dict[str, Any]]) -> tuple[list[Cell], int]:
    cells = [
        _cell(s, c["domain"], state_only, c["sigma"]) | {k: c[k] for k in _TUNED} for c in chosen
    ]
    return cells, s.runs


@sweep("prediction", cost, tuning=True)
def tuning(context: Context) -> tuple[list[Cell], int]:
    s = context.config.prediction
    return _tuning(s, False, s.dynamic_sigmas)


@sweep("prediction", cost, tuning=True)
def printed_tuning(context: Context) -> tuple[list[Cell], int]:
    s = context.config.prediction
    return _tuning(s, True, [s.dynamic_sigmas[len(s.dynamic_sigmas) // 2]])


BEST = Choice("choose_prediction", __name__, (tuning,))
PRINTED_BEST = Choice("choose_as_printed", __name__, (printed_tuning,))


@sweep("prediction", cost, after=(BEST,))
def curve_runs(context: Context) -> tuple[list[Cell], int]:
    return _tuned(context.config.prediction, False, context.chosen(BEST))


@sweep("prediction", cost, after=(PRINTED_BEST,))
def printed_runs(context: Context) -> tuple[list[Cell], int]:
    return _tuned(context.config.prediction, True, context.chosen(PRINTED_BEST))


def _method(s: Settings) -> str:
    return (
        f"The MSPBE uses the {s.estimate} A, b and M. Step sizes were selected by time-averaged "
        f"MSPBE on {s.tuning_runs} tuning runs. Curves are means of {s.runs} other runs."
    )


FIGURES = [
    Figure(
        "mspbe_curves",
        __name__,
        (curve_runs,),
        title="GQ(σ,λ): prediction error",
        source="GQ(σ,λ), Figure 3",
        caption=lambda c: (
            "MSPBE and root mean squared value error for σ = 0, σ = 1 and the best of "
            f"{len(c.prediction.dynamic_sigmas)} dynamic σ, with a block of features for each "
            "action. Each σ has its own MSPBE; the value error is common to all. "
            + _method(c.prediction)
        ),
    ),
    Figure(
        "mspbe_as_printed",
        __name__,
        (printed_runs,),
        title="GQ(σ,λ): prediction error with the features as printed",
        source="Beyond the GQ(σ,λ) paper",
        caption=lambda c: (
            "The three domains with the paper's features of the state alone, under which the "
            "sampled and the expected next features are equal. " + _method(c.prediction)
        ),
    ),
]
