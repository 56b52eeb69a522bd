"""Where the semi-gradient method diverges, and whether GQ(σ,λ) does (arXiv:1909.02877)."""

from typing import Annotated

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
    vary,
    whole,
)

DOMAINS = ("two_state", "baird")
PAPER_LAMBDA = 0.99
PAPER_RATIOS = [2.0**-i for i in range(11)]
BEYOND = "Beyond the GQ(σ,λ) paper"

Steps = Annotated[int, whole(100, 200_000)]


class Paper(Section):
    alpha: StepSize = 0.01
    sigma: Fraction = 0
    steps: Steps = 2000
    other_alphas: StepSizes = [0.001, 0.05]
    other_sigmas: Fractions = [0.1, 0.25, 0.5, 0.75, 1]


class Ratios(Section):
    step_size_ratios: StepSizes = PAPER_RATIOS
    sigmas: Fractions = [0]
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
    baird_sigmas: Fractions = [0]
    paper: Paper = Paper()
    ratios: Ratios = Ratios()
    theorem: Theorem = Theorem()
    map_intervals: Annotated[int, whole(1, 200)] = 100

    def demonstrations(self) -> list[Cell]:
        """Where both methods are drawn step by step."""
        base = {"steps": self.steps, "lambda_": self.lambda_, "alpha": self.alpha}
        sigmas = {"two_state": [self.two_state_sigma], "baird": self.baird_sigmas}
        return [
            cell
            for domain in DOMAINS
            for cell in vary(
                base, domain=[domain], sigma=sigmas[domain], step_size_ratio=[0.0, 1.0]
            )
        ]


study = Study(Settings, quick={"runs": 12, "map_intervals": 20})


def cost(cell: Cell) -> Cost:
    return Cost(2e-4 + 3e-8 * cell["steps"], 1.5e-3 * cell["steps"], 24 * cell.get("points", 101))


@study.sweep(".simulate:forward", cost=cost)
def shown_runs(s: Settings) -> list[Cell]:
    base = {"steps": s.paper.steps, "points": 201, "lambda_": PAPER_LAMBDA, "alpha": s.paper.alpha}
    return vary(base, sigma=sorted({s.paper.sigma, 0.0, 0.5, 1.0}))


@study.sweep(".simulate:forward", cost=cost)
def counted_runs(s: Settings) -> list[Cell]:
    return vary(
        {"steps": s.steps, "points": 2, "lambda_": PAPER_LAMBDA},
        alpha=sorted({s.paper.alpha, *s.paper.other_alphas}),
        sigma=sorted({s.paper.sigma, *s.paper.other_sigmas}),
    )


@study.sweep(".simulate:constant", cost=cost)
def constant_runs(s: Settings) -> list[Cell]:
    rates = {(s.lambda_, s.alpha), *((PAPER_LAMBDA, a) for a in s.ratios.paper_lambda_alphas)}
    ratios = [0.0, *s.ratios.step_size_ratios]
    cells = []
    for lambda_, alpha in sorted(rates):
        base = {"steps": s.steps, "lambda_": lambda_, "alpha": alpha}
        cells += vary(base, domain=DOMAINS, sigma=s.ratios.sigmas, step_size_ratio=ratios)
    return cells + [cell for cell in s.demonstrations() if cell not in cells]


@study.sweep(".simulate:decreasing", cost=cost)
def theorem_runs(s: Settings) -> list[Cell]:
    base = s.theorem.model_dump(exclude={"sigmas"}) | {"lambda_": s.lambda_}
    return vary(base, sigma=s.theorem.sigmas, as_printed=[True, False])


figure_2 = study.figure(
    "two_state_divergence",
    title="The semi-gradient method on the two-state example",
    source="GQ(σ,λ), Figure 2",
    caption=(
        "Left, as in the paper: the two weights in one run of its Eq. 10, which is our first. "
        "Right: their norm over all the runs, and how many runs end with larger weights than "
        "they began."
    ),
    inputs={"shown": shown_runs, "counted": counted_runs},
)
convergence = study.figure(
    "gq_convergence",
    title="Where GQ converges",
    source=BEYOND,
    caption=(
        "Above: the errors of GQ and of the semi-gradient method, step by step. Below: the value "
        "error at the end, against η = β/α. At η = 0 GQ is the semi-gradient method."
    ),
    inputs={"runs": constant_runs},
)
order = study.figure(
    "gq_step_size_order",
    title="GQ with Theorem 1's step sizes, and with their order reversed",
    source="GQ(σ,λ), Theorem 1",
    caption=lambda s: (
        "The two-state example, whose solution is θ = 0. At step k the larger step size is "
        f"{s.theorem.first_step_size:g}/(1 + k/100)^0.6 and the smaller is "
        f"{s.theorem.first_step_size:g}/(1 + k/100). Theorem 1 gives the larger to θ. The first "
        "steps are large, so the runs can part from the path of the expected update."
    ),
    inputs={"runs": theorem_runs},
)
stability = study.figure(
    "stability_map",
    title="Where each method's expected update is unstable",
    source=BEYOND,
    caption=(
        "From exact algebra. Where an expected update is unstable, no step size is small enough. "
        "Where it is stable but not negative definite, its weights can grow before they converge."
    ),
)
gq_stability = study.figure(
    "gq_stability",
    title="How large GQ's second step size must be",
    source=BEYOND,
    caption="The η = β/α below which GQ's expected update is unstable, from exact algebra.",
)
at_paper_lambda = study.choice("at_paper_lambda", table=".tables:at_paper_lambda", inputs={})

study.claim(
    "G1",
    "The semi-gradient method is unstable on the two-state example, for every σ",
    ".claims:divergence",
    inputs={"runs": counted_runs, "stability": at_paper_lambda},
    figure=figure_2,
    where=(
        "At step size 0.01, yes for σ up to 0.1 but not from 0.5 up; it diverges through "
        "noise, though its expected update is stable."
    ),
    outcomes={
        "sigma_0": "holds",
        "sigma_tenth": "holds",
        "sigma_half": "fails",
        "sigma_three_quarters": "fails",
        "sigma_1": "fails",
        "small_alpha": "fails",
        "large_alpha": "holds",
        "expected_update": "fails",
    },
)
study.claim(
    "G2",
    "GQ(σ,λ) converges where the semi-gradient method diverges",
    ".claims:convergence",
    inputs={"runs": constant_runs, "stability": gq_stability},
    figure=convergence,
    where=(
        "Not at the paper's λ = 0.99, with α = 0.01; at λ = 0, yes with a large second step "
        "size, though Baird's star stalls short of the true values."
    ),
    outcomes={
        "two_state": "holds",
        "two_state_small_ratio": "fails",
        "baird": "fails",
        "baird_mspbe": "holds",
        "two_state_paper_lambda": "fails",
        "baird_paper_lambda": "fails",
        "expected_update": "holds",
    },
)
study.claim(
    "G7",
    "The semi-gradient update is negative definite on-policy, but need not be off-policy",
    ".claims:definiteness",
    inputs={"stability": at_paper_lambda},
    figure=stability,
    where="Yes by exact algebra, on the two-state example and Baird's star at λ = 0.99.",
    outcomes={
        "two_state_on_policy": "holds",
        "two_state_off_policy": "holds",
        "baird_on_policy": "holds",
        "baird_off_policy": "holds",
    },
)
study.claim(
    "G8",
    "GQ(σ,λ) converges with Theorem 1's step sizes, β/α → 0",
    ".claims:theorem",
    inputs={"runs": theorem_runs, "stability": at_paper_lambda},
    figure=order,
    where=(
        "Only where the expected semi-gradient update is stable; elsewhere the weights grow, "
        "which the theorem assumes away."
    ),
    outcomes={
        "stable": "holds",
        "unstable": "fails",
        "two_state_limit": "holds",
        "baird_limit": "fails",
        "reversed": "holds",
    },
)
