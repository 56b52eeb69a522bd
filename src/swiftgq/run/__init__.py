"""The loops, each written once for any learner and task, and the calls that run them."""
