"""Where the semi-gradient method diverges, and whether GQ(σ,λ) does (arXiv:1909.02877)."""

from typing import Annotated, Self

from pydantic import model_validator

from swiftgq.pipeline.fields import (
    Fraction,
    Fractions,
    Runs,
    Section,
    StepSize,
    StepSizes,
    at_most,
    whole,
)
from swiftgq.pipeline.study import Cell, Context, Figure, listed, sweep, vary
from swiftgq.studies.prediction import Steps, cost

PAPER_LAMBDA = 0.99


class Paper(Section):
    alpha: StepSize
    sigma: Fraction
    steps: Steps
    other_alphas: StepSizes
    other_sigmas: Fractions


class Settings(Section):
    runs: Runs
    steps: Steps
    alpha: StepSize
    lambda_: Fraction
    two_state_sigma: Fraction
    baird_sigmas: Fractions
    paper: Paper
    map_intervals: Annotated[int, whole(1, 200)]

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        counted = (len(self.paper.other_alphas) + 1) * (len(self.paper.other_sigmas) + 1)
        cells = counted + 2 * len(self.baird_sigmas)
        at_most(25_000, f"runs × its {cells} cells", self.runs, cells)
        return self


def _base(s: Settings, domain: str) -> Cell:
    return {
        "domain": domain,
        "state_only": False,
        "steps": s.steps,
        "lambda_": s.lambda_,
        "alpha": s.alpha,
        "sigma_spread": 0.0,
        "empirical_steps": 0,
        "record_weights": True,
    }


def _as_in_paper(s: Settings) -> Cell:
    return _base(s, "two_state") | {"lambda_": PAPER_LAMBDA, "step_size_ratio": 0.0}


@sweep("prediction", cost)
def paper_curve_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.divergence
    return [_as_in_paper(s) | s.paper.model_dump(include={"alpha", "sigma", "steps"})], s.runs


@sweep("prediction", cost)
def paper_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.divergence
    alphas, sigmas = {s.paper.alpha, *s.paper.other_alphas}, {s.paper.sigma, *s.paper.other_sigmas}
    return vary(_as_in_paper(s), alpha=sorted(alphas), sigma=sorted(sigmas)), s.runs


@sweep("prediction", cost)
def two_state_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.divergence
    return vary(
        _base(s, "two_state"), sigma=[s.two_state_sigma], step_size_ratio=[0.0, 1.0]
    ), s.runs


@sweep("prediction", cost)
def baird_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.divergence
    return vary(_base(s, "baird"), sigma=s.baird_sigmas, step_size_ratio=[0.0, 1.0]), s.runs


STABILITY = Figure(
    "stability_map",
    __name__,
    title="Where the semi-gradient method is unstable",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda c: (
        "The largest real part among the eigenvalues of the expected update, by σ and λ, from "
        "exact algebra. Where it is positive the semi-gradient method's expected weights diverge "
        f"at any step size. The dashed line is the paper's λ = {PAPER_LAMBDA}."
    ),
)
FIGURES = [
    Figure(
        "two_state_divergence",
        __name__,
        (paper_curve_runs, paper_runs, two_state_runs),
        title="The semi-gradient method on the two-state example",
        source="GQ(σ,λ), Figure 2",
        caption=lambda c: (
            f"Left: the weights at the paper's λ = {PAPER_LAMBDA}, with our "
            f"α = {c.divergence.paper.alpha:g} and σ = {c.divergence.paper.sigma:g}. Middle: the "
            f"share of runs that diverge there within {c.divergence.steps:,} steps, by σ and α. "
            "Right: the semi-gradient method against "
            f"GQ at λ = {c.divergence.lambda_:g}. Curves are medians of {c.divergence.runs} runs."
        ),
    ),
    Figure(
        "baird_divergence",
        __name__,
        (baird_runs,),
        title="The semi-gradient method and GQ on Baird's star",
        source="GQ(σ,λ), Appendix E",
        caption=lambda c: (
            f"Weights and MSPBE at λ = {c.divergence.lambda_:g}, α = β = {c.divergence.alpha:g} "
            f"and σ = {listed(c.divergence.baird_sigmas)}. Curves are medians of "
            f"{c.divergence.runs} runs."
        ),
    ),
    STABILITY,
]
