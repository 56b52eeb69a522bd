"""Swift-Sarsa on operant conditioning (arXiv:2507.19539). See docs/swift-sarsa.md."""

from functools import partial

from swiftgq.studies.swift_sarsa.settings import QUICK, Settings
from swiftgq.study import Cell, Cost, Rows, Study, listed, vary

study = Study(Settings, quick=QUICK)


def _cost(cell: Cell) -> Cost:
    pairs = cell["n_features"] * 2 ** cell["n_action_bits"]
    step = 5e-7 + 1.3e-10 * cell["n_features"] + 1.6e-11 * pairs
    return Cost(cell["steps"] * step, 6e-5 * pairs, 6000 if cell.get("record_credit") else 1000)


def _grid(s: Settings, sizes: list[int]) -> list[Cell]:
    rates = {"meta_step_size": s.meta_step_sizes, "initial_step_size": s.initial_step_sizes}
    return vary(s.cell(), n_features=sizes, **rates)


def _inner(s: Settings, n_features: int) -> Cell:
    """One cell inside the range that does well."""
    rates = s.credit.model_dump(include={"initial_step_size", "meta_step_size"})
    return s.cell(n_features=n_features, **rates)


sweep = partial(study.sweep, ".simulate:run", cost=_cost)
judged = partial(sweep, runs=lambda s: s.claims.runs)

# Figure 1

sensitivity = study.figure(
    "swift_sarsa_sensitivity",
    title="Swift-Sarsa: sensitivity to its step-size settings",
    source="Swift-Sarsa, Figure 1",
    caption=lambda s: (
        f"Lifetime reward by meta-step-size and initial step size, with "
        f"{listed(s.n_features[::-1], ',')} features, at our γ = {s.gamma:g} and λ = {s.lambda_:g}."
    ),
    table=".tables:heatmaps",
    plot=".plots:heatmaps",
    inputs={"runs": sweep(lambda s: _grid(s, s.n_features))},
)

# Figure 2. Decay acts only at the bound η, so cells that never reach it keep Figure 1's runs.

usual_runs = sweep(lambda s: _grid(s, [s.decay.n_features]))
bounded_cells = study.choice(
    "choose_bounded_cells",
    table=".tables:bounded_cells",
    inputs={"runs": usual_runs},
    guess=lambda s: _grid(s, [s.decay.n_features]),
)


@sweep(after={"bounded": bounded_cells})
def bounded_runs(s: Settings, bounded: Rows) -> list[Cell]:
    keys = "n_features", "meta_step_size", "initial_step_size"
    return [
        s.cell(step_size_decay=decay, **{key: row[key] for key in keys})
        for decay in s.decay.step_size_decays
        for row in bounded
    ]


decay = study.figure(
    "swift_sarsa_decay",
    title="Swift-Sarsa: the effect of step-size decay",
    source="Swift-Sarsa, Figure 2",
    caption=lambda s: (
        "Lifetime reward by meta-step-size and initial step size, with step-size decay "
        f"{listed(s.decay.step_size_decays[::-1])} and {s.decay.n_features:,} features."
    ),
    table=".tables:decay",
    plot=".plots:heatmaps",
    inputs={"usual": usual_runs, "bounded": bounded_runs},
)

# Beyond the paper's figures


@study.tune(
    "choose_fixed_step_size",
    ".simulate:run",
    over="alpha",
    maximise="lifetime_reward",
    tuning_runs=lambda s: s.credit.tuning_runs,
    cost=_cost,
)
def baseline(s: Settings) -> list[Cell]:
    shared = "steps", "n_cues", "n_action_bits", "gamma", "lambda_", "temperature"
    cell = {name: getattr(s, name) for name in shared}
    return vary(cell, n_features=[s.credit.n_features], alpha=s.credit.fixed_step_sizes)


credit_runs = judged(lambda s: [_inner(s, s.credit.n_features) | {"record_credit": True}])
credit = study.figure(
    "swift_sarsa_credit",
    title="Swift-Sarsa: where the credit goes",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        "Step sizes and weights of each cue, for its paying action, against those of the "
        f"distractors among {s.credit.n_features:,} features, at θ = {s.credit.meta_step_size:g} "
        f"and initial step size {s.credit.initial_step_size:g}; and reward against True Online "
        "Sarsa(λ), whose fixed step size was tuned on other runs."
    ),
    table=".tables:credit",
    plot=".plots:credit",
    inputs={"swift": credit_runs, "baseline": baseline.runs, "best": baseline.best},
)


@sweep()
def assumption_runs(s: Settings) -> list[Cell]:
    a = s.assumptions
    return vary(_inner(s, a.n_features), gamma=a.gammas, lambda_=a.lambdas)


study.figure(
    "swift_sarsa_assumptions",
    title="Swift-Sarsa: the γ and λ that the paper does not state",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        f"Lifetime reward by γ and λ, with {s.assumptions.n_features:,} features, at "
        f"θ = {s.credit.meta_step_size:g} and initial step size {s.credit.initial_step_size:g}."
    ),
    table=".tables:assumptions",
    plot=".plots:assumptions",
    inputs={"runs": assumption_runs},
)

# Claims. Each has more runs of a few cells, and claims.py has its tests.


def _starts(s: Settings) -> list[float]:
    return sorted({s.claims.small_step_size, s.claims.large_step_size})


@judged()
def rising_runs(s: Settings) -> list[Cell]:
    cell, thetas = s.cell(n_features=s.n_features[0]), s.claims.rising_meta_step_sizes
    return vary(cell, initial_step_size=_starts(s), meta_step_size=thetas)


study.claim(
    "S1",
    "Reward improves as the meta-step-size grows",
    ".claims:meta_step_size",
    inputs={"runs": rising_runs},
    figure=sensitivity,
    where="Yes from a small initial step size (10⁻⁶), but not from a far too large one (0.01).",
    outcomes={"small_start": "holds", "large_start": "fails"},
)


@judged()
def corner_runs(s: Settings) -> list[Cell]:
    return vary(
        s.cell(n_features=s.n_features[0]),
        meta_step_size=s.claims.close_meta_step_sizes,
        initial_step_size=s.claims.close_initial_step_sizes,
    )


@judged()
def short_trace_runs(s: Settings) -> list[Cell]:
    return [_inner(s, s.assumptions.n_features) | {"lambda_": s.claims.short_lambda}]


study.claim(
    "S2",
    "A wide range of settings earns close to the paper's optimum of 0.014",
    ".claims:wide_range",
    inputs={"corners": corner_runs, "short_traces": short_trace_runs},
    figure=sensitivity,
    where="It earns 90% of that for meta-step-sizes from 0.01 to 1 and small initial step sizes, "
    "at our λ = 0.9 but not at 0.8; the true optimum is 0.0167.",
    outcomes={"papers_optimum": "holds", "true_optimum": "fails", "short_traces": "fails"},
)


@judged()
def size_runs(s: Settings) -> list[Cell]:
    cell = s.cell(meta_step_size=s.claims.meta_step_size)
    sizes = sorted({s.n_features[0], s.n_features[-1]})
    return vary(cell, initial_step_size=_starts(s), n_features=sizes)


study.claim(
    "S3",
    "More distractors make it worse",
    ".claims:distractors",
    inputs={"runs": size_runs},
    figure=sensitivity,
    where="Yes from a far too large initial step size (0.01), but not from a small one (10⁻⁶).",
    outcomes={"small_start": "fails", "large_start": "holds"},
)


@judged()
def too_large_runs(s: Settings) -> list[Cell]:
    """With decay, without it, and without its reset either."""
    cell = s.cell(n_features=s.decay.n_features, initial_step_size=s.claims.large_step_size)
    thetas, decays = s.claims.decay_meta_step_sizes, sorted({s.decay.step_size_decays[0], 1.0})
    return [
        *vary(cell, step_size_decay=decays, meta_step_size=thetas),
        *vary(cell | {"step_size_decay": 1.0, "reset_when_bounded": False}, meta_step_size=thetas),
    ]


study.claim(
    "S4",
    "Step-size decay helps when the initial step size is too large",
    ".claims:decay",
    inputs={"runs": too_large_runs},
    figure=decay,
    where="Yes if “no decay” only stops step sizes from shrinking; if it also drops decay's reset "
    "of their memory, decay hurts at a large meta-step-size.",
    outcomes={"reset_kept": "holds", "no_reset_slow": "holds", "no_reset_fast": "fails"},
)


@judged()
def large_start_runs(s: Settings) -> list[Cell]:
    rates = {
        "initial_step_size": s.claims.large_step_size,
        "meta_step_size": s.claims.meta_step_size,
    }
    return [s.cell(n_features=s.credit.n_features, **rates)]


study.claim(
    "S5",
    "Credit goes to the relevant signals",
    ".claims:credit",
    inputs={"small_start": credit_runs, "large_start": large_start_runs},
    figure=credit,
    where="Yes at a meta-step-size of 0.01, from a small or a too large initial step size.",
    outcomes={"small_start": "holds", "large_start": "holds"},
)
