"""Swift-Sarsa on the operant conditioning benchmark (arXiv:2507.19539)."""

from functools import partial
from typing import Any

from swiftgq.studies.swift_sarsa.settings import Settings, cost
from swiftgq.study import Cell, Study, listed, vary

study = Study(
    Settings,
    quick={
        "steps": 60_000,
        "n_features": [1000, 4000],
        "meta_step_sizes": [1e-4, 1e-3, 0.01, 0.1],
        "initial_step_sizes": [1e-7, 1e-5, 1e-3, 0.1],
        "decay": {"n_features": 2000, "step_size_decays": [0.99, 1]},
        "credit": {
            "n_features": 4000,
            "meta_step_size": 0.1,
            "fixed_step_sizes": [1e-4, 1e-3, 3e-3, 0.01, 0.03],
        },
        "assumptions": {"n_features": 1000, "gammas": [0.9, 0.98], "lambdas": [0, 0.5, 0.9, 0.99]},
        "claims": {
            "runs": 10,
            "small_step_size": 1e-3,
            "large_step_size": 0.1,
            "close_initial_step_sizes": [1e-5, 1e-3],
            "decay_meta_step_sizes": [0.1],
        },
    },
)


def _grid(s: Settings, **panels: Any) -> list[Cell]:
    rates = {"meta_step_size": s.meta_step_sizes, "initial_step_size": s.initial_step_sizes}
    return vary(s.cell(), **panels, **rates)


def _inner(s: Settings, n_features: int) -> Cell:
    c = s.credit
    return s.cell(
        n_features=n_features,
        initial_step_size=c.initial_step_size,
        meta_step_size=c.meta_step_size,
    )


def _fixed(s: Settings, step_sizes: list[float]) -> list[Cell]:
    shared = "steps", "n_cues", "n_action_bits", "gamma", "lambda_", "temperature"
    cell = {name: getattr(s, name) for name in shared}
    return vary(cell, n_features=[s.credit.n_features], alpha=step_sizes)


def _decays(s: Settings) -> list[Cell]:
    """Figure 2's two panels, and "no decay" read as dropping the reset as well."""
    cell = s.cell(n_features=s.decay.n_features, initial_step_size=s.claims.large_step_size)
    thetas, decays = s.claims.decay_meta_step_sizes, s.decay.step_size_decays
    return [
        *vary(cell, step_size_decay=sorted({decays[0], 1.0}), meta_step_size=thetas),
        *vary(cell | {"step_size_decay": 1.0, "reset_when_bounded": False}, meta_step_size=thetas),
    ]


_mapped = partial(study.sweep, ".simulate:run", runs=lambda s: s.runs, cost=cost)
_judged = partial(_mapped, runs=lambda s: s.claims.runs)
_baseline = partial(study.sweep, ".simulate:run_baseline", cost=cost)

sensitivity_runs = _mapped(lambda s: _grid(s, n_features=s.n_features))
decay_runs = _mapped(
    lambda s: _grid(s, n_features=[s.decay.n_features], step_size_decay=s.decay.step_size_decays)
)
assumption_runs = _mapped(
    lambda s: vary(
        _inner(s, s.assumptions.n_features),
        gamma=s.assumptions.gammas,
        lambda_=s.assumptions.lambdas,
    )
)
rising_runs = _judged(
    lambda s: vary(
        s.cell(n_features=s.n_features[0], initial_step_size=s.claims.small_step_size),
        meta_step_size=s.claims.rising_meta_step_sizes,
    )
)
corner_runs = _judged(
    lambda s: vary(
        s.cell(n_features=s.n_features[0]),
        meta_step_size=s.claims.close_meta_step_sizes,
        initial_step_size=s.claims.close_initial_step_sizes,
    )
)
size_runs = _judged(
    lambda s: vary(
        s.cell(meta_step_size=s.claims.meta_step_size),
        n_features=sorted({s.n_features[0], s.n_features[-1]}),
        initial_step_size=sorted({s.claims.small_step_size, s.claims.large_step_size}),
    )
)
too_large_runs = _judged(_decays)
credit_runs = _judged(lambda s: [_inner(s, s.credit.n_features) | {"record_credit": True}])
baseline_tuning = _baseline(
    lambda s: _fixed(s, s.credit.fixed_step_sizes), runs=lambda s: s.credit.tuning_runs, tuning=True
)
fixed_step_size = study.choice(
    "choose_fixed_step_size",
    table=".tables:choose_fixed_step_size",
    inputs={"runs": baseline_tuning},
    guess=lambda s: [{"alpha": s.credit.fixed_step_sizes[0]}],
)
baseline_runs = _baseline(
    lambda s, best: _fixed(s, [best[0]["alpha"]]),
    runs=lambda s: s.claims.runs,
    after={"best": fixed_step_size},
)


def _lifetimes(s: Settings, runs: int) -> str:
    return f"Each value is the mean of {runs} lifetimes of {s.steps:,} steps"


def _rates(s: Settings) -> str:
    return f"θ = {s.credit.meta_step_size:g} and initial step size {s.credit.initial_step_size:g}"


sensitivity = study.figure(
    "swift_sarsa_sensitivity",
    title="Swift-Sarsa: sensitivity to its step-size settings",
    source="Swift-Sarsa, Figure 1",
    caption=lambda s: (
        "Lifetime reward by meta-step-size and initial step size, with "
        f"{listed(s.n_features[::-1], ',')} features and step-size decay {s.step_size_decay:g}. "
        f"{_lifetimes(s, s.runs)}, at our γ = {s.gamma:g} and λ = {s.lambda_:g}. The colours run "
        "from a random policy's reward to the best policy's."
    ),
    table=".tables:heatmaps",
    plot=".plots:heatmaps",
    inputs={"runs": sensitivity_runs},
)
decay = study.figure(
    "swift_sarsa_decay",
    title="Swift-Sarsa: the effect of step-size decay",
    source="Swift-Sarsa, Figure 2",
    caption=lambda s: (
        "Lifetime reward by meta-step-size and initial step size, with step-size decay "
        f"{listed(s.decay.step_size_decays[::-1])} and {s.decay.n_features:,} features. "
        f"{_lifetimes(s, s.runs)}. Decay acts only on steps that break the bound η."
    ),
    table=".tables:heatmaps",
    plot=".plots:heatmaps",
    inputs={"runs": decay_runs},
)
credit = study.figure(
    "swift_sarsa_credit",
    title="Swift-Sarsa: where the credit goes",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        "Step sizes and weights of each cue, for its paying action, against those of the "
        f"distractors among {s.credit.n_features:,} features, at {_rates(s)}; and reward against "
        "True Online Sarsa(λ), whose fixed step size was tuned on other runs. "
        f"{_lifetimes(s, s.claims.runs)}."
    ),
    table=".tables:credit",
    plot=".plots:credit",
    inputs={"swift": credit_runs, "baseline": baseline_runs, "best": fixed_step_size},
)
assumptions = study.figure(
    "swift_sarsa_assumptions",
    title="Swift-Sarsa: the γ and λ that the paper does not state",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        f"Lifetime reward by γ and λ, with {s.assumptions.n_features:,} features, {_rates(s)}. "
        f"{_lifetimes(s, s.runs)}."
    ),
    table=".tables:assumptions",
    plot=".plots:assumptions",
    inputs={"runs": assumption_runs},
)
effects = study.figure(
    "swift_sarsa_effects",
    title="Swift-Sarsa: the runs behind its verdicts",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        f"Each comparison behind S1 to S5, in each of {s.claims.runs} lifetimes of {s.steps:,} "
        "steps. The cells were fixed in advance, and runs of one number share their random numbers."
    ),
    table=".tables:effects",
    plot=".plots:effects",
    inputs={
        "rising": rising_runs,
        "corners": corner_runs,
        "sizes": size_runs,
        "too_large": too_large_runs,
        "swift": credit_runs,
    },
)

study.claim(
    "S1",
    "Reward improves as the meta-step-size grows",
    ".claims:meta_step_size",
    inputs={"runs": rising_runs, "heatmaps": sensitivity},
    figure=sensitivity,
)
study.claim(
    "S2",
    "A wide range of parameters comes close to the optimum",
    ".claims:wide_range",
    inputs={"runs": corner_runs, "heatmaps": sensitivity, "assumptions": assumptions},
    figure=sensitivity,
)
study.claim(
    "S3",
    "More distractors make it worse",
    ".claims:distractors",
    inputs={"runs": size_runs},
    figure=effects,
)
study.claim(
    "S4",
    "Decay helps when the initial step size is too large",
    ".claims:decay",
    inputs={"runs": too_large_runs},
    figure=decay,
)
study.claim(
    "S5",
    "Credit goes to the relevant signals",
    ".claims:credit",
    inputs={"swift": credit_runs, "baseline": baseline_runs},
    figure=credit,
)
