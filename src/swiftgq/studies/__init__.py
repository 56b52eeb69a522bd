"""Our studies. Each folder here is a study, and a section of the config."""

# Pages and lists take the studies in this order, and then any others by name.
ORDER = ("swift_sarsa", "scale", "diagrams", "divergence", "prediction", "mountain_car")
