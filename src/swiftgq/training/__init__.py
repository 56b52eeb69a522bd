"""One call that trains any learner on any task."""
