"""The diagrams of arXiv:1909.02877, drawn from the models that are simulated."""

from swiftgq.study import Study

study = Study()

study.figure(
    "two_state_diagram",
    title="The two-state counterexample",
    source="GQ(σ,λ), Figure 1",
    caption=(
        "Each action's features, and its probability under the behaviour policy μ and the "
        "target policy π."
    ),
)
study.figure(
    "boyan_chain",
    title="Boyan's chain",
    source="GQ(σ,λ), Figure 6",
    caption="The chain under the behaviour policy, with the reward of each transition.",
)
study.figure(
    "boyan_features",
    title="The features of Boyan's chain",
    source="GQ(σ,λ), Figure 7",
    caption="The triangular features of each state.",
)
