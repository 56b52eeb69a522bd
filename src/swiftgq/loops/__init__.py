"""The compiled loops, each written once for any learner and task."""
