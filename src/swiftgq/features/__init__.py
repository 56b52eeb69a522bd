"""Feature vectors: reading those that users give, and making them from observations."""
