"""Where the semi-gradient method diverges, and whether GQ(σ,λ) does (arXiv:1909.02877)."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any

from swiftgq.studies import prediction
from swiftgq.studies.prediction import PAPER_LAMBDA, Steps
from swiftgq.study import (
    Cell,
    Cost,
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

DOMAINS = ("two_state", "baird")
PAPER_RATIOS = [2.0**-i for i in range(11)]


class Paper(Section):
    alpha: StepSize = 0.01
    sigma: Fraction = 0.5
    steps: Steps = 2000
    other_alphas: StepSizes = [0.001, 0.02, 0.05]
    other_sigmas: Fractions = [0, 0.25, 0.75, 1]


class Ratios(Section):
    step_size_ratios: StepSizes = PAPER_RATIOS[::2]
    sigmas: Fractions = [0, 0.5]
    paper_lambda_alphas: StepSizes = [0.001, 0.01]


class Theorem(Section):
    steps: Steps = 100_000
    first_step_size: StepSize = 0.1
    sigmas: Fractions = [0, 0.75]


class Settings(Section):
    runs: Runs = 100
    steps: Steps = 20_000
    alpha: StepSize = 0.01
    lambda_: Fraction = 0
    two_state_sigma: Fraction = 0
    baird_sigmas: Fractions = [0, 0.25]
    paper: Paper = Paper()
    ratios: Ratios = Ratios()
    theorem: Theorem = Theorem()
    map_intervals: Annotated[int, whole(1, 200)] = 100


study = Study(Settings, quick={"runs": 12, "map_intervals": 20})


def _cost(cell: Cell) -> Cost:
    weights = 16 if cell["domain"] == "baird" else 2
    return prediction.cost(cell)._replace(result_bytes=808 * (weights + 2))


def _sweep(function: str, cells: Callable[[Settings], Iterable[Cell]]) -> Any:
    return study.sweep(f".simulate:{function}", cells, runs=lambda s: s.runs, cost=_cost)


def _figure_2(s: Settings) -> list[Cell]:
    base = {"domain": "two_state", "lambda_": PAPER_LAMBDA, "steps": s.paper.steps}
    return vary(base, alpha=[s.paper.alpha], sigma=sorted({0.0, s.paper.sigma, 1.0}))


def _around_figure_2(s: Settings) -> list[Cell]:
    alphas, sigmas = {s.paper.alpha, *s.paper.other_alphas}, {s.paper.sigma, *s.paper.other_sigmas}
    return vary(_figure_2(s)[0] | {"steps": s.steps}, alpha=sorted(alphas), sigma=sorted(sigmas))


def _both_methods(s: Settings, domain: str, sigmas: list[float]) -> list[Cell]:
    base = {"domain": domain, "steps": s.steps, "lambda_": s.lambda_, "alpha": s.alpha}
    return vary(base, sigma=sigmas, step_size_ratio=[0.0, 1.0])


def _by_ratio(s: Settings) -> Iterator[Cell]:
    rates = {(s.lambda_, s.alpha), *((PAPER_LAMBDA, a) for a in s.ratios.paper_lambda_alphas)}
    ratios = [0.0, *s.ratios.step_size_ratios]
    for lambda_, alpha in sorted(rates):
        base = {"steps": s.steps, "lambda_": lambda_, "alpha": alpha}
        yield from vary(base, domain=DOMAINS, sigma=s.ratios.sigmas, step_size_ratio=ratios)


def _both_orders(s: Settings) -> list[Cell]:
    base = s.theorem.model_dump(exclude={"sigmas"}) | {"domain": "two_state", "lambda_": s.lambda_}
    return vary(base, sigma=s.theorem.sigmas, as_printed=[True, False])


shown_runs = _sweep("forward", _figure_2)
counted_runs = _sweep("forward", _around_figure_2)
two_state_runs = _sweep("constant", lambda s: _both_methods(s, "two_state", [s.two_state_sigma]))
baird_runs = _sweep("constant", lambda s: _both_methods(s, "baird", s.baird_sigmas))
ratio_runs = _sweep("constant", _by_ratio)
theorem_runs = _sweep("decreasing", _both_orders)

figure_2 = study.figure(
    "two_state_divergence",
    title="The semi-gradient method on the two-state example",
    source="GQ(σ,λ), Figure 2",
    caption=lambda s: (
        f"(a) The weights under the paper's Eq. 10 at λ = {PAPER_LAMBDA}, with α = "
        f"{s.paper.alpha:g} and σ = {s.paper.sigma:g}, beside the exact path of its expected "
        "update, Eq. 12. (b) Their norm, at σ = 0 and σ = 1 too. (c) The share of runs that end "
        f"{s.steps:,} steps with larger weights than they began. (d) The semi-gradient method "
        f"against GQ at λ = {s.lambda_:g}. Sampled curves are medians of {s.runs} runs."
    ),
    table=".tables:two_state_divergence",
    plot=".plots:two_state_divergence",
    inputs={"shown": shown_runs, "counted": counted_runs, "compared": two_state_runs},
)
study.figure(
    "baird_divergence",
    title="The semi-gradient method and GQ on Baird's star",
    source="Beyond the GQ(σ,λ) paper, on the domain of its Appendix E",
    caption=lambda s: (
        f"Weights and MSPBE at λ = {s.lambda_:g}, α = β = {s.alpha:g} and "
        f"σ = {listed(s.baird_sigmas)}. Curves are medians of {s.runs} runs."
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
        "at any step size. Where the update is stable but not negative definite, they can grow "
        "for a while before they converge."
    ),
    table=".tables:stability_map",
    plot=".plots:stability_map",
)
gq_stability = study.figure(
    "gq_stability",
    title="Where GQ's own update is unstable",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "Where the expected update of GQ's two weight vectors has an eigenvalue with a positive "
        "real part, by σ, λ and η = β/α, from exact algebra. There the expected weights diverge "
        "however small α is."
    ),
    table=".tables:gq_stability",
    plot=".plots:gq_stability",
    finding=".claims:gq_stability_finding",
)
by_ratio = study.figure(
    "gq_convergence",
    title="Where sampled runs of GQ converge",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        f"The factor by which the MSPBE changes in {s.steps:,} steps, against η = β/α. At η = 0 GQ "
        f"is the semi-gradient method, in its backward view. Points are medians of {s.runs} runs."
    ),
    table=".tables:gq_convergence",
    plot=".plots:gq_convergence",
    inputs={"runs": ratio_runs},
)
order = study.figure(
    "gq_step_size_order",
    title="GQ with Theorem 1's step sizes, and with their order reversed",
    source="GQ(σ,λ), Theorem 1",
    caption=lambda s: (
        f"The two-state example at λ = {s.lambda_:g}, whose solution is θ = 0. At step k the "
        f"larger step size is {s.theorem.first_step_size:g}/(1 + k/100)^0.6 and the smaller is "
        f"{s.theorem.first_step_size:g}/(1 + k/100). Theorem 1 gives the larger to θ. Sampled "
        f"curves are medians of {s.runs} runs. The first steps are large, so they can part from "
        "the expected path."
    ),
    table=".tables:gq_step_size_order",
    plot=".plots:gq_step_size_order",
    inputs={"runs": theorem_runs},
)

study.claim(
    "G1",
    "The semi-gradient method diverges for every σ in Figure 2",
    ".claims:divergence",
    inputs={"runs": counted_runs, "stability": stability},
    figure=figure_2,
)
study.claim(
    "G2",
    "GQ(σ,λ) converges where the semi-gradient method diverges",
    ".claims:convergence",
    inputs={
        "two_state": two_state_runs,
        "baird": baird_runs,
        "others": ratio_runs,
        "stability": gq_stability,
    },
    figure=by_ratio,
)
study.claim(
    "G7",
    "Off-policy, the update need not be negative definite",
    ".claims:indefiniteness",
    inputs={"stability": stability},
    figure=stability,
)
study.claim(
    "G8",
    "GQ(σ,λ) converges with Theorem 1's step sizes, β/α → 0",
    ".claims:theorem",
    inputs={"runs": theorem_runs},
    figure=order,
)
