"""Learners' settings: changing them in place, and those that a subclass adds."""

import copy
import pickle

import numpy as np
import pytest
from learners import control, gq, same, swift, teach

from swiftgq import GQControl, GQSigmaLambda, Retrace, Sarsa, SwiftSarsa

CHANGES = [
    (GQControl, {"gamma": 0.5, "lambda_": 0.3, "sigma": 0.9, "sigma_spread": 0.2, "beta": 0.01}),
    (Retrace, {"exploration_rate": 0.5, "target_exploration_rate": 0.2, "alpha": 0.01}),
    (Sarsa, {"replacing_traces": True, "gamma": 0.5}),
    (SwiftSarsa, {"gamma": 0.5, "lambda_": 0.3}),
    (GQSigmaLambda, {"gamma": 0.5, "lambda_": 0.3, "sigma": 0.9, "alpha": 0.01}),
]


@pytest.mark.parametrize(("kind", "changes"), CHANGES)
def test_a_configured_learner_is_one_that_was_made_so(kind, changes):
    sizes = (100,) if kind is GQSigmaLambda else (100, 3)
    changed, made = kind(*sizes), kind(*sizes, **changes)
    state = changed.state
    changed.configure(**changes)
    assert changed.state is state
    assert changed.settings == made.settings
    assert same(changed, made)


@pytest.mark.parametrize("make", [swift, gq, control])
def test_configuring_keeps_all_that_was_learned(make):
    learner = teach(make(), 50)
    learner.configure(gamma=0.2, lambda_=0.1)
    learner.configure(**make().settings)
    assert same(learner, teach(make(), 50))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gamma": 2}, "gamma must be"),
        ({"n_features": 5}, "n_features cannot change"),
        ({"gradient": True}, "gradient cannot change"),
        ({"beta": 0.1}, "give gradient=True"),
        ({"sigma": 0.1}, "Retrace has no sigma"),
    ],
)
def test_one_refused_setting_changes_none(changes, message):
    agent = Retrace(100, 3)
    with pytest.raises((TypeError, ValueError), match=message):
        agent.configure(lambda_=0.1, **changes)
    assert agent.settings == Retrace(100, 3).settings
    assert same(agent, Retrace(100, 3))


class Optimistic(Sarsa):
    def __init__(self, *sizes, bonus=1.0, **others):
        super().__init__(*sizes, **others)
        self.bonus, self.calls = bonus, 0


def test_a_subclass_keeps_its_own_setting(tmp_path):
    agent = Optimistic(3, 2, bonus=np.float32(2), gamma=0.5)
    agent.configure(bonus=np.float32(4))
    agent.save(tmp_path / "agent.npz")
    loaded = Optimistic.load(tmp_path / "agent.npz")
    for twin in agent, loaded, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent)):
        assert twin.settings == Sarsa(3, 2, gamma=0.5).settings | {"bonus": 4}
    assert repr(loaded).startswith("Optimistic(") and repr(loaded).endswith("bonus=4.0)")


def test_a_setting_that_no_file_can_hold_is_named_and_the_rest_is_saved(tmp_path):
    with pytest.warns(UserWarning, match="leaves out bonus"):
        teach(Optimistic(100, 3, bonus=abs), 20).save(tmp_path / "agent.npz")
    assert same(Sarsa.load(tmp_path / "agent.npz"), teach(Sarsa(100, 3), 20))
