"""The words for the study's tasks and algorithms."""

TASKS = {"mountain_car": "Mountain Car", "cart_pole": "CartPole", "acrobot": "Acrobot"}
SWIFT = "swift_sarsa"
RIVALS = {"true_online_sarsa": "True Online Sarsa(λ)", "sarsa": "Sarsa(λ)", "gq": "GQ(σ,λ)"}
ALGORITHMS = {SWIFT: "Swift-Sarsa"} | RIVALS
PARTS = {"no_meta_step_size": "meta-step-size", "no_bound": "bound", "no_decay": "decay"}
