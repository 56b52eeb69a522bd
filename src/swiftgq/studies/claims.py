"""The verdict on each claim of the two papers, and the gallery."""

from swiftgq.pipeline.study import Figure
from swiftgq.studies import divergence, mountain_car, prediction, swift_sarsa

FIGURES = [
    Figure(
        "claims",
        __name__,
        (
            swift_sarsa.sensitivity_runs,
            swift_sarsa.decay_runs,
            swift_sarsa.credit_runs,
            swift_sarsa.baseline_runs,
            swift_sarsa.assumption_runs,
            divergence.paper_runs,
            divergence.two_state_runs,
            divergence.baird_runs,
            prediction.curve_runs,
            prediction.printed_runs,
            mountain_car.variance_runs,
            mountain_car.assumption_runs,
        ),
        (divergence.STABILITY, mountain_car.CASES, mountain_car.SIGMAS),
        title="Which claims hold",
        source="Both papers",
        caption=lambda c: (
            "Each claim's verdict, effect and interval, by the rules of docs/claims.md."
        ),
        files=("{}.html", "README.md"),
        gallery=True,
    )
]
