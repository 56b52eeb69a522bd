"""A user's study with every kind of part, and results that tests can work out by hand."""

from swiftgq.study import Cost, Fractions, Runs, Section, Study, vary


class Settings(Section):
    runs: Runs = 3
    rates: Fractions = [0.1, 0.2]
    pause: float = 0
    size: int = 3
    title: str = ""


study = Study(Settings, quick={"runs": 2})


def cells(s, rates):
    return vary({"pause": s.pause, "size": s.size}, rate=rates)


def sweep(function, cells, runs=lambda s: s.runs, **options):
    return study.sweep(function, cells, runs=runs, cost=lambda cell: Cost(1), **options)


tuning = sweep(".simulate:run", lambda s: cells(s, s.rates), lambda s: 2, tuning=True)
best = study.choice(
    "toy_rate", table=".tables:best", inputs={"runs": tuning}, guess=lambda s: [{"rate": 1}]
)
selected = sweep(".simulate:run", lambda s, best: cells(s, [best[0]["rate"]]), after={"best": best})
everything = sweep(".simulate:run", lambda s: cells(s, s.rates))
shifted = sweep(".shifted:run", lambda s: [{}], data=["offset.txt"])


def figure(name, runs, **options):
    return study.figure(
        name,
        title="Scores [by] <rate>",
        caption=lambda s: f"Means of {s.runs} runs.{s.title}",
        table=".tables:means",
        plot=".plots:means",
        inputs={"runs": runs},
        **options,
    )


scores = figure("toy_scores", everything, finding=".tables:finding")
figure("toy_selected", selected)
figure("toy_shifted", shifted)
study.claim(
    "T1",
    "Scores are positive",
    ".claims:positive",
    inputs={"runs": everything},
    figure=scores,
    where="In every run.",
    outcomes={"least": "holds", "mean": "inconclusive"},
)
