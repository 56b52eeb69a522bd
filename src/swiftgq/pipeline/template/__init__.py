"""Three algorithms on two tasks, each tuned on runs of its own and then reported on fresh ones."""

from swiftgq.study import Cost, Runs, Section, Steps, StepSizes, Study, vary


class Settings(Section):
    """The config's section for this study, as in: --config 'NAME={runs: 50}'"""

    runs: Runs = 30
    tuning_runs: Runs = 10
    steps: Steps = 30_000
    step_sizes: StepSizes = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]


study = Study(Settings, quick={"runs": 3, "tuning_runs": 1}, names={"curve": "Return"})


@study.tune("NAME_tuning", ".simulate:run", over="step_size", maximise="score", cost=Cost(0.02))
def tuned(settings):
    return vary(
        {"steps": settings.steps},
        task=["Mountain Car", "CartPole"],
        algorithm=["Swift-Sarsa", "Q-learning", "Sarsa(λ)"],
        step_size=settings.step_sizes,
    )


study.curves("NAME", tuned)
study.sensitivity("NAME_sensitivity", tuned)
study.scores("NAME_scores", tuned)
study.score_table("NAME_table", tuned)
