from swiftgq.verdicts import Claim, estimate, judge


def positive(runs, settings):
    finding = judge(runs.groupby("run")["score"].mean(), least_runs=3)
    return Claim(finding, estimate(finding), "score", 0, settings.runs, "Positive.", "As shown.")
