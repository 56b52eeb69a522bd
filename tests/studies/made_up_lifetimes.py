"""The tables of a study of Swift-Sarsa, from made-up lifetimes in the cells that it declares."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from swiftgq.study.declarations import Sweep


def lifetime(cell, run, rng, reward, cue=0.5, distractor=0.01, noise=2e-5):
    """Runs of one number share a shift, which only pairing cancels. Curves have two points."""
    earned = reward(SimpleNamespace(**cell)) + noise * (10 * np.sin(run) + rng.normal())
    cues = np.array([[9, 9], [9, cue + 100 * noise * rng.normal()]])
    distractors = np.array([[0, 0, 0], [0, 0, distractor]])
    return {
        "lifetime_reward": earned,
        "diverged": False,
        "step": np.array([1, 2]),
        "reward": np.array([earned, earned]),
        "smallest_cue_weight": cues[-1, -1],
        "largest_distractor_weight": distractor,
        "cue_weights": cues,
        "cue_step_sizes": abs(cues),
        "distractor_weights": distractors,
        "distractor_step_sizes": distractors + 1,
    }


def compute(source, settings, **world):
    """A sweep's runs, or a table or claim from its declared inputs."""
    if isinstance(source, Sweep):
        after = source.after.items()
        chosen = {k: compute(choice, settings, **world).to_dict("records") for k, choice in after}
        rng = np.random.default_rng(0)
        return pd.DataFrame(
            cell | {"run": run} | lifetime(cell, run, rng, **world)
            for cell in source.cells(settings, **chosen)
            for run in range(source.runs(settings))
        )
    inputs = {key: compute(parent, settings, **world) for key, parent in source.inputs.items()}
    return source.function.call(offered={"settings": settings}, **inputs)
