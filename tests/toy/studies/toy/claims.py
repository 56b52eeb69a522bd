from swiftgq.verdicts import Test


def positive(runs):
    by_run = runs.groupby("run")["score"].mean()
    return [
        Test("least", "The worst run", unit="score", exact=runs["score"].min()),
        Test("mean", "The mean", unit="score", gains=by_run, in_scope=False),
    ]
