"""Our studies. Each folder here is a study, and a section of the config."""
