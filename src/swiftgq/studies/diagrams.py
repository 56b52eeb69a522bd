"""The diagrams of arXiv:1909.02877, drawn from the models that are simulated."""

from swiftgq.pipeline.study import Figure

FIGURES = [
    Figure(
        "two_state_diagram",
        __name__,
        title="The two-state counterexample",
        source="GQ(σ,λ), Figure 1",
        caption=lambda c: (
            "Each action's features, and its probability under the behaviour policy μ and the "
            "target policy π."
        ),
    ),
    Figure(
        "boyan_chain",
        __name__,
        title="Boyan's chain",
        source="GQ(σ,λ), Figure 6",
        caption=lambda c: (
            "The chain under the behaviour policy, with the reward of each transition."
        ),
    ),
    Figure(
        "boyan_features",
        __name__,
        title="The features of Boyan's chain",
        source="GQ(σ,λ), Figure 7",
        caption=lambda c: "The triangular features of each state.",
    ),
]
