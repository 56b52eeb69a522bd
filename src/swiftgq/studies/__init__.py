"""What to run and what to draw. A module here is a study, and a section of the config."""
