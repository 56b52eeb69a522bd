"""The diagrams of arXiv:1909.02877, drawn from the models that are simulated."""

from swiftgq.study import Study

study = Study()

study.figure(
    "two_state_diagram",
    title="The two-state counterexample",
    source="GQ(σ,λ), Figure 1",
    caption=lambda s: (
        "Each action's features, and its probability under the behaviour policy μ and the "
        "target policy π."
    ),
    table=".tables:two_state_diagram",
    plot=".plots:two_state_diagram",
)
study.figure(
    "boyan_chain",
    title="Boyan's chain",
    source="GQ(σ,λ), Figure 6",
    caption=lambda s: "The chain under the behaviour policy, with the reward of each transition.",
    table=".tables:boyan_chain",
    plot=".plots:boyan_chain",
)
study.figure(
    "boyan_features",
    title="The features of Boyan's chain",
    source="GQ(σ,λ), Figure 7",
    caption=lambda s: "The triangular features of each state.",
    table=".tables:boyan_features",
    plot=".plots:boyan_features",
)
