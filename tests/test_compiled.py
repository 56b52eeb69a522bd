"""A class that is marked `@compiled` does what it does without the mark."""

import enum
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from random import random
from types import ModuleType

import numpy as np
import pytest

from swiftgq import (
    CompileError,
    DivergenceError,
    MountainCar,
    Sarsa,
    Task,
    TileCoder,
    Trainer,
    compiled,
    evaluate,
    train,
)
from swiftgq.jit.cache import fingerprint
from swiftgq.jit.explain import explained
from swiftgq.jit.instances import Instance
from swiftgq.run.called import CalledCoder

TILES = MountainCar().tile_coder()


class QLearning:
    """As a user would write it: attributes start as None or as whole numbers."""

    def __init__(self, n_features, n_actions, alpha=0.02, gamma=0.99):
        self.weights, self.alpha, self.gamma = np.zeros((n_features, n_actions)), alpha, gamma
        self.previous, self.errors, self.notes = None, 0, {"never used": []}

    def action_values(self, features):
        return self.weights[features].sum(axis=0)

    def learn(self, features, reward, action):
        self.update(target=reward + self.gamma * self.action_values(features).max())
        self.previous = features, action

    def end_episode(self, reward):
        self.update(reward)
        self.reset_traces()

    def reset_traces(self):
        self.previous = None

    def update(self, target):
        if self.previous:
            error = target - self.weights[self.previous].sum()
            self.weights[self.previous] += self.alpha * error
            self.errors += abs(error)


def clipped(x, size):
    return min(max(x, 0), size - 1)


class Corridor(Task):
    """Its observation is the index of a feature. It slips, and `place` is made by `start`."""

    n_actions, step_limit, size = 3, 30, 6

    def start(self, rng):
        self.place = 0
        return self.place

    def advance(self, action, rng):
        self.place = clipped(self.place + (action - 1) * (rng.random() < 0.9), self.size)
        return self.place, -1, self.place == self.size - 1


def count(coder):
    coder.calls += 1


class Shifted:
    """It holds a tile coder, and counts its calls."""

    def __init__(self, shift=1):
        self.tiles, self.shift, self.calls = TILES, shift, 0
        self.n_features = TILES.n_features + 1

    def __call__(self, observation):
        count(self)
        return self.tiles(observation * self.scale) + self.shift

    @property
    def scale(self):
        return 0.5


@compiled
class FastQLearning(QLearning):
    pass


@compiled
class FastCorridor(Corridor):
    pass


@compiled
class FastShifted(Shifted):
    pass


def assert_alike(plain, fast, is_compiled=True):
    trainers = [Trainer(*parts, seed=1).run(steps=700).run(steps=2300) for parts in (plain, fast)]
    assert [trainer.compiled for trainer in trainers] == [False, is_compiled]
    assert trainers[0].table().equals(trainers[1].table())
    assert trainers[0].n_episodes > 10
    np.testing.assert_allclose(plain[0].weights, fast[0].weights, atol=1e-9)


def test_a_learner_learns_the_same_and_stays_an_object():
    plain, fast = QLearning(TILES.n_features, 3), FastQLearning(TILES.n_features, 3)
    assert_alike((plain, MountainCar(), TILES), (fast, MountainCar(), TILES))
    twin = pickle.loads(pickle.dumps(fast))
    assert vars(twin).keys() == vars(plain).keys()
    assert twin.errors == pytest.approx(plain.errors)
    assert twin.errors % 1


def test_a_task_is_the_same():
    plain, fast = Corridor(), FastCorridor()
    assert_alike((Sarsa(6, 3), plain), (Sarsa(6, 3), fast))
    assert fast.place == plain.place


def test_a_coder_is_the_same():
    plain, fast = Shifted(), FastShifted()
    assert_alike(*((Sarsa(coder.n_features, 3), MountainCar(), coder) for coder in (plain, fast)))
    assert fast.calls == plain.calls > 3000


def test_marked_parts_among_python_ones_are_the_same():
    plain = QLearning(TILES.n_features + 1, 3), "MountainCar-v0", Shifted()
    fast = FastQLearning(TILES.n_features + 1, 3), "MountainCar-v0", FastShifted()
    assert_alike(plain, fast, is_compiled=False)
    assert fast[0].errors == pytest.approx(plain[0].errors)
    assert fast[2].calls == plain[2].calls


def test_an_attribute_that_is_set_between_parts_counts():
    agent = FastQLearning(TILES.n_features, 3)
    trainer = Trainer(agent, MountainCar(), TILES, seed=0).run(steps=50)
    agent.alpha, before = 0.0, agent.weights.copy()
    trainer.run(steps=50)
    assert before.any()
    assert (agent.weights == before).all()


def test_evaluating_changes_nothing():
    agent = FastQLearning(TILES.n_features, 3)
    evaluate(agent, MountainCar(), TILES, episodes=2)
    assert not agent.weights.any()


@pytest.mark.parametrize("wrapped", ["instance", "subclass"])
def test_a_method_that_replaces_a_compiled_one_is_called(wrapped):
    targets = []

    class Logging(FastQLearning):
        def update(self, target):
            targets.append(target)

    agent = (Logging if wrapped == "subclass" else FastQLearning)(TILES.n_features, 3)
    if wrapped == "instance":
        agent.update = lambda target: targets.append(target)
    train(agent, MountainCar(), TILES, steps=5)
    assert len(targets) == 6


def test_an_index_out_of_range_raises():
    agent = FastQLearning(TILES.n_features, 3)
    trainer = Trainer(agent, MountainCar(), TILES, seed=0).run(steps=5)
    agent.weights = np.zeros((10, 3))
    with pytest.raises(IndexError, match="Remove @compiled"):
        trainer.run(steps=5)


def test_our_learner_checks_a_compiled_coders_features():
    coder = FastShifted(shift=1000)
    with pytest.raises(ValueError, match=f"from 0 to {TILES.n_features}"):
        train(Sarsa(coder.n_features, 3), MountainCar(), coder, steps=5)


def test_divergence_is_noticed():
    with pytest.raises(DivergenceError):
        train(FastQLearning(TILES.n_features, 3, alpha=9.0), MountainCar(), TILES, steps=10_000)


@compiled
class Unsupported(Corridor):
    def advance(self, action, rng):
        return self.place, self.cost(), False

    def cost(self):
        return np.polyval(np.ones(2), 0.5)


@compiled
class Rounding(Corridor):
    best = 0

    def advance(self, action, rng):
        if action == 2:
            self.best = 0.5
        return self.place, 0.0, False


@compiled
class Unseeded(Corridor):
    def advance(self, action, rng):
        return self.place, np.random.rand(), False  # noqa: NPY002


@compiled
class Listing(Corridor):
    seen = []

    def advance(self, action, rng):
        self.seen.append(action)
        return self.place, 0.0, False


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (Unsupported, r"(?s)test_compiled.py, line \d+:\n    return np.polyval.*polyval"),
        (Rounding, r"(?s)self.best = 0.5.*start it as a float"),
        (Unseeded, r"test_compiled.py, line \d+.*global random numbers"),
        (Listing, "Listing.seen is a list"),
    ],
)
def test_what_cannot_be_compiled_gets_a_few_lines(task, message):
    with pytest.raises(CompileError, match=message) as caught:
        train(Sarsa(6, 3), task(), steps=5)
    assert len(str(caught.value).splitlines()) <= 4


SCRIPT = """
import numpy as np
from swiftgq import Sarsa, Task, compiled, train
from swiftgq.run.control import control

def pay():
    return PAY

@compiled
class Bandit(Task):
    n_actions = 3
    def start(self, rng):
        return 0
    def advance(self, action, rng):
        return 0, pay(), True

for PAY in {pays}:
    print(train(Sarsa(6, 3), Bandit(), episodes=1)["return"][0])
print(len(control.stats.cache_hits))
"""


def test_it_is_cached_on_disk_until_something_that_it_reads_changes(tmp_path):
    first, second = (float(x) for x in np.frombuffer(os.urandom(8), np.uint32))  # never yet cached

    def run(*pays):
        (tmp_path / "mine.py").write_text(SCRIPT.format(pays=pays))
        printed = subprocess.check_output([sys.executable, tmp_path / "mine.py"], text=True)
        return [float(word) for word in printed.split()]

    assert run(first) == [first, 0]
    assert run(first, second) == [first, second, 1]


def test_a_point_that_the_tile_coder_cannot_take_is_refused():
    with pytest.raises(ValueError, match="a dimension for each"):
        train(Sarsa(72, 3), MountainCar(), TileCoder([0], [1]), steps=5)


def called(method, **attributes):
    """The second result of a marked object with this one method, which is quick to compile."""
    obj = compiled(type("Mine", (), {"__call__": method}))()
    vars(obj).update(attributes)
    with explained():
        (instance := Instance(obj, ["__call__"])).enter()
        result = [CalledCoder(instance)(np.ones(size)) for size in (1, 2)][-1]
    instance.leave()
    return result


def add(self, x):
    self.w += x
    return self.w


def keep_later(self, x):
    if len(x) > 1:
        self.w = x


def decay(self, x):
    self.w = self.w * 0.5


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("method", "w", "error", "message"),
    [
        (add, np.zeros(3), ValueError, "shape does not fit"),
        (lambda self, x: 2**-self.w, 1, ValueError, "no negative power"),
        (keep_later, None, CompileError, "(?s)self.w = x.*start it as a value"),
        (decay, np.zeros(3, "f4"), CompileError, r"(?s)self.w \* 0.5.*assign into it"),
        (lambda self, x: hasattr(self, "w"), 0, CompileError, "hasattr"),
        (lambda self, x: random(), 0, CompileError, "global random"),
        (lambda self, x: RNG.random(), 0, CompileError, "global random"),
    ],
)
def test_what_numba_would_get_wrong_is_refused(method, w, error, message):
    with pytest.raises(error, match=message):
        called(method, w=w)


def test_an_update_in_place_broadcasts():
    assert (called(add, w=np.zeros((3, 2))) == 2).all()


def test_an_update_in_place_may_overlap_an_array_that_began_as_none():
    def method(self, x):
        if self.w is None:
            self.w = np.ones(4)
        self.w[1:] += self.w[:-1]
        self.w *= x[0]
        return self.w

    assert called(method, w=None).tolist() == [1, 3, 4, 4]


def test_a_helper_in_a_closure_may_set_attributes():
    def bump(self):
        self.n += 1
        return self.n

    assert called(lambda self, x: bump(self), n=0) == 2


def package(value):
    outer, inner = ModuleType("outer"), ModuleType("outer.config")
    outer.config, inner.RATE = inner, value
    return outer


@pytest.mark.parametrize(
    ("source", "first", "second"),
    [
        ("X.config.RATE", package(1), package(2)),
        ("X.A", enum.IntEnum("X", {"A": 1}), enum.IntEnum("X", {"A": 2})),
        ("self.w[X]", slice(1), slice(2)),
        ("X", (None, 1), (1, None)),
        ("X", ((1, 2), (3,)), ((1,), (2, 3))),
    ],
)
def test_code_is_told_apart_by_the_constants_that_it_reads_and_no_others(source, first, second):
    def of(**scope):
        return fingerprint(eval(f"lambda self: self.alpha * {source}", scope))

    assert of(X=first, alpha=1) == of(X=first, alpha=2) != of(X=second, alpha=1)


PAYS = np.array([1.0])


@compiled
class Paying(Task):
    """Its observations are of mixed types."""

    n_actions, continuing = 3, True

    def start(self, rng):
        return 0, 0.5

    def advance(self, action, rng):
        return (action, 0.5), PAYS[0], False


def test_a_constant_that_changes_between_parts_counts(monkeypatch):
    trainer = Trainer(Sarsa(TILES.n_features, 3), Paying(), TILES).run(steps=10)
    monkeypatch.setitem(globals(), "PAYS", np.array([2.0]))
    assert trainer.run(steps=10).reward == 30
    assert trainer.compiled


def test_a_coder_or_a_wrapper_that_is_put_in_between_parts_counts():
    coder, calls = FastShifted(), []
    agent = Sarsa(coder.n_features, 3)
    trainer = Trainer(agent, MountainCar(), coder, seed=0).run(steps=5)
    agent.learn = lambda features, *_: calls.append(features)
    trainer.run(steps=1)
    coder.tiles = TileCoder([5, 5], [6, 6])
    trainer.run(steps=1)
    assert calls[1].tolist() == coder(np.zeros(2)).tolist() != calls[0].tolist()


@pytest.mark.parametrize("run", [train, evaluate])
def test_python_code_sees_a_marked_object_as_it_is_now(run):
    task, pairs = FastCorridor(), []

    def coder(place):
        pairs.append((place, task.place))
        return [place]

    run(Sarsa(6, 3), task, coder, steps=50, seed=0)
    assert len(set(pairs)) > 1
    assert all(seen == real for seen, real in pairs)


def test_python_code_that_reads_only_constants_leaves_it_compiled():
    task = MountainCar()
    trainer = Trainer(Sarsa(2, 3), task, lambda point: point - task.low)
    assert trainer._assembly._task_instance


def test_a_task_that_returns_too_much_is_told_so():
    @compiled
    class Long(Corridor):
        def advance(self, action, rng):
            return 0, 0.0, False, False

    with pytest.raises(TypeError, match="advance must return"):
        Trainer(Sarsa(6, 3), Long())


def test_marked_objects_cannot_share_one_that_changes():
    @compiled
    @dataclass(frozen=True)
    class Peeking:
        task: MountainCar

        def __call__(self, observation):
            return np.full(6, self.task.position)

    task = MountainCar()
    with pytest.raises(CompileError, match="MountainCar is used in two places"):
        Trainer(Sarsa(6, 3), task, Peeking(task))
    assert Trainer(Sarsa(6, 3), FastCorridor(), Peeking(task)).compiled
