"""Where the semi-gradient method diverges, and whether GQ(σ,λ) does (arXiv:1909.02877)."""

from typing import Annotated, Any

from swiftgq.studies.prediction import Steps, cost
from swiftgq.study import (
    Cell,
    Fraction,
    Fractions,
    Runs,
    Section,
    StepSize,
    StepSizes,
    Study,
    listed,
    vary,
    whole,
)

PAPER_LAMBDA = 0.99


class Paper(Section):
    alpha: StepSize = 0.05
    sigma: Fraction = 0
    steps: Steps = 200
    other_alphas: StepSizes = [0.001, 0.01, 0.02]
    other_sigmas: Fractions = [0.25, 0.5, 0.75, 1]


class Settings(Section):
    runs: Runs = 100
    steps: Steps = 20_000
    alpha: StepSize = 0.01
    lambda_: Fraction = 0
    two_state_sigma: Fraction = 0
    baird_sigmas: Fractions = [0, 0.25]
    paper: Paper = Paper()
    map_intervals: Annotated[int, whole(1, 200)] = 100


study = Study(Settings, quick={"runs": 20, "map_intervals": 20})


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


def _paper_grid(s: Settings) -> list[Cell]:
    alphas, sigmas = {s.paper.alpha, *s.paper.other_alphas}, {s.paper.sigma, *s.paper.other_sigmas}
    return vary(_as_in_paper(s), alpha=sorted(alphas), sigma=sorted(sigmas))


def _sweep(cells: Any) -> Any:
    return study.sweep("..prediction.simulate:run", cells, runs=lambda s: s.runs, cost=cost)


paper_curve_runs = _sweep(
    lambda s: [_as_in_paper(s) | s.paper.model_dump(include={"alpha", "sigma", "steps"})]
)
paper_runs = _sweep(_paper_grid)
two_state_runs = _sweep(
    lambda s: vary(_base(s, "two_state"), sigma=[s.two_state_sigma], step_size_ratio=[0.0, 1.0])
)
baird_runs = _sweep(
    lambda s: vary(_base(s, "baird"), sigma=s.baird_sigmas, step_size_ratio=[0.0, 1.0])
)

study.figure(
    "two_state_divergence",
    title="The semi-gradient method on the two-state example",
    source="GQ(σ,λ), Figure 2",
    caption=lambda s: (
        f"Left: the weights at the paper's λ = {PAPER_LAMBDA}, with our "
        f"α = {s.paper.alpha:g} and σ = {s.paper.sigma:g}. Middle: the "
        f"share of runs that diverge there within {s.steps:,} steps, by σ and α. "
        "Right: the semi-gradient method against "
        f"GQ at λ = {s.lambda_:g}. Curves are medians of {s.runs} runs."
    ),
    table=".tables:two_state_divergence",
    plot=".plots:two_state_divergence",
    inputs={"shown": paper_curve_runs, "counted": paper_runs, "compared": two_state_runs},
)
baird = study.figure(
    "baird_divergence",
    title="The semi-gradient method and GQ on Baird's star",
    source="GQ(σ,λ), Appendix E",
    caption=lambda s: (
        f"Weights and MSPBE at λ = {s.lambda_:g}, α = β = {s.alpha:g} "
        f"and σ = {listed(s.baird_sigmas)}. Curves are medians of "
        f"{s.runs} runs."
    ),
    table=".tables:baird_divergence",
    plot=".plots:baird_divergence",
    inputs={"runs": baird_runs},
)
stability = study.figure(
    "stability_map",
    title="Where the semi-gradient method is unstable",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "The largest real part among the eigenvalues of the expected update, by σ and λ, from "
        "exact algebra. Where it is positive the semi-gradient method's expected weights diverge "
        f"at any step size. The dashed line is the paper's λ = {PAPER_LAMBDA}."
    ),
    table=".tables:stability_map",
    plot=".plots:stability_map",
)

study.claim(
    "G1",
    "At γ=λ=0.99 the semi-gradient method is unstable on the two-state example for every σ",
    ".claims:instability",
    inputs={"stability": stability, "runs": paper_runs},
    figure=stability,
)
study.claim(
    "G2",
    "GQ(σ,λ) converges where the semi-gradient method diverges",
    ".claims:convergence",
    inputs={"two_state": two_state_runs, "baird": baird_runs},
    figure=baird,
)
