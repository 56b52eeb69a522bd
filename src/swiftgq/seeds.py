"""Where a run's random numbers come from."""

from typing import NamedTuple

import numpy as np


class Seed(NamedTuple):
    """A run's identity. It leaves out the settings, so runs of one number are paired."""

    seed: int
    tuning: bool  # runs that choose a setting never share numbers with runs that report it
    run: int

    def generator(self, stream: int = 0) -> np.random.Generator:
        key = (int(self.tuning), self.run, stream)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))
