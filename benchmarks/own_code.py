"""What a user's own learner, coder and task cost, with and without `@compiled`."""

import re
from functools import partial

from common import ROOT, in_turns, show
from workloads import seconds

from swiftgq import MountainCar, Sarsa, evaluate, train


def _documented(marked):
    """The classes of the documentation's examples, without the lines that use them."""
    names = {"__name__": "documented"}
    for page in "add-a-study", "compiled":
        for block in re.findall(
            r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S
        ):
            if found := re.match(r".*@compiled\n.*?\n\n\n", block, re.S):
                exec(found[0] if marked else found[0].replace("@compiled\n", ""), names)
    return names


def _works(classes):
    car = MountainCar()
    tiles = car.tile_coder()
    works = {"Q-learner in NumPy": (partial(classes["QLearning"], alpha=0.02), car, tiles)}
    for order in 3, 15:
        basis = classes["Fourier"](car.low, car.high, order)
        works[f"Fourier basis of {basis.n_features} features"] = Sarsa, car, basis
    for size in 5, 500:
        works[f"Gridworld of {size**2:,} cells"] = Sarsa, classes["Gridworld"](size, 0.1), None
    return works


def _step(call, new, task, coder, steps):
    agent = new(coder.n_features if coder else task.size**2, task.n_actions)
    return seconds(call, agent, task, coder, steps=steps, seed=0, progress=False) / steps


def own_code():
    marked, plain, rows = _works(_documented(True)), _works(_documented(False)), []
    for name in marked:
        fast, slow, greedy = in_turns(
            partial(_step, train, *marked[name], 200_000),
            partial(_step, train, *plain[name], 10_000),
            partial(_step, evaluate, *marked[name], 200_000),
            rounds=3,
        )
        times = {
            "`train`, compiled": fast,
            "`train`, unmarked": slow,
            "`evaluate`, compiled": greedy,
        }
        rows.append({"Your own": name} | {column: 1e6 * time for column, time in times.items()})
    show("The documentation's classes, in µs a step", rows)
