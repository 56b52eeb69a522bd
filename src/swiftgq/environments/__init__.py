"""The papers' problems. They know nothing of the algorithms."""
