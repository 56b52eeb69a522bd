"""The study's settings, the runs to simulate, and its figure."""

from swiftgq.study import Cost, Fractions, Runs, Section, Study, vary


class Settings(Section):
    """The config's section for this study, as in: --config 'NAME={runs: 50}'"""

    runs: Runs = 10
    lambdas: Fractions = [0, 0.5, 0.8, 0.95]


study = Study(Settings, quick={"runs": 3})

walks = study.sweep(
    ".simulate:run",
    lambda settings: vary({"episodes": 50}, lambda_=settings.lambdas),
    runs=lambda settings: settings.runs,
    cost=lambda cell: Cost(seconds=cell["episodes"] / 2000),  # a rough guess for one run
)

study.figure(
    "NAME",
    title="SwiftTD on a random walk",
    caption=lambda settings: f"Value error by λ, over {settings.runs} runs.",
    table=".tables:errors",
    plot=".plots:errors",
    inputs={"runs": walks},
)
