"""Policy evaluation by GQ(σ,λ) on Baird's star, Boyan's chain and cart-pole (arXiv:1909.02877).

Step sizes are tuned in two stages: the whole grid at a few σ, and then, at every σ, the winners of
the two nearest of those, with α also half an octave up and down.
"""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Literal

from pydantic import field_validator

from swiftgq.study import (
    Cell,
    Cost,
    Fraction,
    Fractions,
    InnerFractions,
    Ratios,
    Rows,
    Runs,
    Section,
    StepSizes,
    Study,
    vary,
    whole,
)

DOMAINS = ("baird", "boyan", "cart_pole")
CRITERIA = {"mean_mspbe": "time average", "late_mspbe": "last half"}
PAPER_LAMBDA = 0.99
SOLVED = 1e-5  # once an end's MSPBE is below this, nothing is left to win


class Problem(Section):
    lambda_: Fraction
    steps: Annotated[int, whole(100, 200_000)]
    alphas: StepSizes
    step_size_ratios: Ratios

    @field_validator("step_size_ratios")
    @classmethod
    def _some_positive(cls, ratios: list[float]) -> list[float]:
        if max(ratios) == 0:
            raise ValueError("must have a value above 0: 0 is the semi-gradient method, and not GQ")
        return ratios


def _problem(lambda_: float, steps: int, doublings: range, n_ratios: int) -> Problem:
    alphas, ratios = [0.01 * 2.0**i for i in doublings], [4.0 ** (i - 5) for i in range(n_ratios)]
    return Problem(lambda_=lambda_, steps=steps, alphas=alphas, step_size_ratios=ratios)


class Settings(Section):
    runs: Runs = 500
    tuning_runs: Runs = 10
    dynamic_sigmas: InnerFractions = [i / 50 for i in range(1, 50)]
    coarse_sigmas: Fractions = [0, 0.25, 0.5, 0.75, 1]
    sigma_spread: Fraction = 0.01
    second_lambda: Fraction = PAPER_LAMBDA
    estimate: Literal["exact", "empirical"] = "exact"
    empirical_steps: Annotated[int, whole(1000, 100_000_000)] = 1_000_000
    baird: Problem = _problem(0, 20_000, range(-9, 6), 8)
    boyan: Problem = _problem(0.5, 10_000, range(-2, 8), 8)
    cart_pole: Problem = _problem(0.5, 30_000, range(-7, 1), 6)

    def problem(self, domain: str) -> Problem:
        return getattr(self, domain)

    def lambdas(self, domain: str) -> list[float]:
        """The domain's own λ, and the second one if it differs."""
        return list(dict.fromkeys([self.problem(domain).lambda_, self.second_lambda]))

    def cell(self, domain: str, lambda_: float, sigma: float) -> Cell:
        """All but the step sizes."""
        return {
            "domain": domain,
            "steps": self.problem(domain).steps,
            "lambda_": lambda_,
            "sigma": sigma,
            "sigma_spread": self.sigma_spread if 0 < sigma < 1 else 0.0,
            "empirical_steps": self.empirical_steps if self.estimate == "empirical" else 0,
        }


study = Study(
    Settings,
    quick={
        "runs": 12,
        "tuning_runs": 2,
        "dynamic_sigmas": [0.1, 0.3, 0.5, 0.7, 0.9],
        "coarse_sigmas": [0, 1],
        "baird": {"step_size_ratios": [2**-10, 0.25, 4]},
        "boyan": {"step_size_ratios": [2**-10, 0.25]},
        "cart_pole": {"step_size_ratios": [2**-10, 0.25]},
    },
)


def cost(cell: Cell) -> Cost:
    curves = 7000 if cell.get("curves") else 0
    return Cost(2e-4 + 3e-8 * cell["steps"], 1.5e-3 * cell["steps"], curves)


def _problems(s: Settings) -> Iterator[tuple[str, float, bool]]:
    """Each domain, λ, and whether by GQ. The semi-gradient method has the domain's own λ alone."""
    for domain in DOMAINS:
        yield domain, s.problem(domain).lambda_, False
        for lambda_ in s.lambdas(domain):
            yield domain, lambda_, True


def _guess(s: Settings) -> Rows:
    """Rows like those of both choices, from which a run's cost is estimated."""
    return [
        {"domain": domain, "lambda_": lambda_, "gradient": gradient, "sigma": sigma}
        | {"criterion": criterion, "compared": sigma in (0, 0.5, 1)}
        | {"alpha": 0.01 * (1 + sigma) * (1 + i), "step_size_ratio": float(gradient)}
        for domain, lambda_, gradient in _problems(s)
        for sigma in {0, 0.5, 1, *s.dynamic_sigmas[::5]}
        for i, criterion in enumerate(CRITERIA)
    ]


@study.sweep(".simulate:run", runs=lambda s: s.tuning_runs, cost=cost, tuning=True)
def coarse_runs(s: Settings) -> Iterator[Cell]:
    for (domain, lambda_, gradient), sigma in product(_problems(s), s.coarse_sigmas):
        grid = s.problem(domain)
        ratios = [eta for eta in grid.step_size_ratios if eta > 0] if gradient else [0.0]
        yield from vary(s.cell(domain, lambda_, sigma), alpha=grid.alphas, step_size_ratio=ratios)


coarse = study.choice(
    "choose_coarse_prediction",
    table=".tables:choose_step_sizes",
    inputs={"runs": coarse_runs},
    guess=_guess,
)


@study.sweep(
    ".simulate:run", runs=lambda s: s.tuning_runs, cost=cost, tuning=True, after={"coarse": coarse}
)
def fine_runs(s: Settings, coarse: Rows) -> Iterator[Cell]:
    for problem in _problems(s):
        domain, lambda_, gradient = problem
        winners = [r for r in coarse if (r["domain"], r["lambda_"], r["gradient"]) == problem]
        between = s.dynamic_sigmas if gradient else s.dynamic_sigmas[::5]
        for sigma in 0.0, *between, 1.0:
            winners.sort(key=lambda row: (abs(row["sigma"] - sigma), row["sigma"]))
            tried = {
                (float(f"{row['alpha'] * factor:.3g}"), row["step_size_ratio"])
                for row in winners[: 2 * len(CRITERIA)]
                for factor in (2**-0.5, 1, 2**0.5)
            }
            for alpha, eta in sorted(tried):
                yield s.cell(domain, lambda_, sigma) | {"alpha": alpha, "step_size_ratio": eta}


best = study.choice(
    "choose_prediction", table=".tables:choose_sigmas", inputs={"runs": fine_runs}, guess=_guess
)


def _tuned(s: Settings, row: Cell) -> Cell:
    tuned = {key: row[key] for key in ("alpha", "step_size_ratio", "criterion")}
    return s.cell(row["domain"], row["lambda_"], row["sigma"]) | tuned


@study.sweep(".simulate:run", cost=cost, after={"best": best})
def compared_runs(s: Settings, best: Rows) -> list[Cell]:
    """GQ at both ends and at the best σ between them."""
    return [_tuned(s, row) for row in best if row["gradient"] and row["compared"]]


@study.sweep(".simulate:run", runs=lambda s: min(s.runs, 40), cost=cost, after={"best": best})
def other_runs(s: Settings, best: Rows) -> list[Cell]:
    """GQ at the other σ of `mspbe_by_sigma`, and again at both ends."""
    rows = [row for row in best if row["gradient"]]
    return [_tuned(s, row) for row in rows if not row["compared"] or row["sigma"] in (0, 1)]


def _curves(s: Settings, best: Rows, gradient: bool) -> list[Cell]:
    return [
        _tuned(s, row) | {"curves": True}
        for row in best
        if row["compared"] and row["criterion"] == "mean_mspbe" and row["gradient"] == gradient
        if row["lambda_"] == s.problem(row["domain"]).lambda_
    ]


@study.sweep(".simulate:run", runs=lambda s: min(s.runs, 100), cost=cost, after={"best": best})
def gq_curves(s: Settings, best: Rows) -> list[Cell]:
    return _curves(s, best, gradient=True)


@study.sweep(".simulate:run", runs=lambda s: min(s.runs, 40), cost=cost, after={"best": best})
def semi_gradient_curves(s: Settings, best: Rows) -> list[Cell]:
    return _curves(s, best, gradient=False)


@study.sweep(".simulate:run", runs=3, cost=cost)
def printed_runs(s: Settings) -> Iterator[Cell]:
    """With the paper's features σ drops out of the update, so any step sizes will show it."""
    fixed = {"alpha": 0.001, "step_size_ratio": 0.25, "state_only": True}
    for domain, sigma in product(DOMAINS, (0.0, 0.5, 1.0)):
        yield s.cell(domain, s.problem(domain).lambda_, sigma) | fixed


study.figure(
    "mspbe_curves",
    title="GQ(σ,λ): prediction error",
    source="GQ(σ,λ), Figure 3",
    caption=lambda s: (
        f"Above, as in the paper: the {s.estimate} MSPBE at σ = 0, σ = 1 and the best of "
        f"{len(s.dynamic_sigmas)} dynamic σ, each with its own step sizes, selected on other runs "
        "by the time average. Each σ has its own MSPBE, so we add the value error, which is common "
        "to all. The features depend on the action, unlike the paper's."
    ),
    table=".tables:curves",
    plot=".plots:mspbe_curves",
    inputs={"runs": gq_curves, "best": best},
)
by_sigma = study.figure(
    "mspbe_by_sigma",
    title="GQ(σ,λ): prediction error against σ",
    source="Beyond the GQ(σ,λ) paper",
    caption=(
        "Each σ's MSPBE as a multiple of that of the better of σ = 0 and σ = 1. Below 1, a dynamic "
        "σ beats both. Each point's step sizes were selected on other runs, for what its row shows."
    ),
    inputs={"compared": compared_runs, "others": other_runs, "best": best},
)
study.figure(
    "mspbe_semi_gradient",
    title="The semi-gradient method on the domains of Figure 3",
    source="Beyond the GQ(σ,λ) paper",
    caption="Figure 3 again without the gradient correction (β = 0), trying every fifth σ.",
    table=".tables:curves",
    inputs={"runs": semi_gradient_curves, "best": best},
)
study.claim(
    "G3",
    "A dynamic σ, between 0 and 1, has the least prediction error (MSPBE) on all three domains",
    ".claims:least_error",
    inputs={"printed": printed_runs, "altered": compared_runs},
    figure=by_sigma,
    where=(
        "With the paper's features σ has no effect; with ours, ignoring errors below 10⁻⁵, it "
        "wins by over 5% only on Boyan's chain at λ = 0.99."
    ),
    outcomes={
        "as_printed": "fails",
        "baird": "fails",
        "baird_second_lambda": "fails",
        "boyan": "fails",
        "boyan_second_lambda": "holds",
        "cart_pole": "fails",
        "cart_pole_second_lambda": "fails",
    },
)
