"""Simulations: each module's `simulate` turns one seed and its settings into one run."""
