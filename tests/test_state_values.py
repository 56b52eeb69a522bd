"""The learners of state values against their papers, by hand and through `follow`."""

import pickle

import literal_prediction as papers
import numpy as np
import pytest

from swiftgq import (
    GTD,
    TD,
    TDRC,
    DivergenceError,
    EmphaticTD,
    Experience,
    FiniteMDP,
    GQSigmaLambda,
    follow,
)
from swiftgq.domains import domain

FAST, AT_ONCE = {"beta": 0.02, "regularization": 30}, {"beta": 2**-6, "regularization": 64}
METHODS = {
    "TD": (TD, {}, papers.OffPolicyTD, {}),
    "V-trace": (TD, {"trace": "v_trace"}, papers.VTrace, {}),
    "Tree Backup": (TD, {"trace": "tree_backup"}, papers.TreeBackup, {}),
    "GTD": (GTD, {"beta": 0.02}, papers.GTD, {"beta": 0.02}),
    "TDRC": (TDRC, {}, papers.TDRC, {"beta": 0.005, "regularization": 1}),
    "TDRC, h fades fast": (TDRC, FAST, papers.TDRC, FAST),
    "TDRC, h lasts a step": (TDRC, AT_ONCE, papers.TDRC, AT_ONCE),
    "emphatic": (EmphaticTD, {}, papers.EmphaticTD, {}),
}
OFF_POLICY = [TD, GTD, TDRC, EmphaticTD]


def pair(method, start, lambda_, gamma=0.9):
    kind, settings, paper, own = METHODS[method]
    rates = {"lambda_": lambda_, "alpha": 0.005}
    ours = kind(len(start), gamma=gamma, initial_weights=start, **rates, **settings)
    return ours, paper(start, **rates, **own)


def random_mdp(rng, feature_shape, gamma):
    moves = 0.95 * rng.dirichlet(np.ones(5), (5, 2))
    features = rng.normal(size=feature_shape) * (rng.random(feature_shape) < 0.6)
    behaviour, target = rng.dirichlet([9, 9], (2, 5))
    return FiniteMDP(moves, rng.normal(size=(5, 2)), features, behaviour, target, gamma)


@pytest.mark.parametrize("lambda_", [0, 0.7, 1])
@pytest.mark.parametrize("method", METHODS)
def test_follows_its_paper_through_terminations_and_time_limits(method, lambda_):
    rng = np.random.default_rng(1)
    ours, paper = pair(method, rng.normal(size=9), lambda_)
    for episode in range(20):
        before, paper.gamma = None, 0
        for _ in range(30):
            x, reward = rng.normal(size=9) * (rng.random(9) < 0.5), rng.normal()
            rho, pi = rng.choice([0, 0.5, 1, 1.6]), rng.random()
            gamma = rng.choice([None, None, 0, 0.5, 1])
            told = {"target_probability": pi} if method == "Tree Backup" else {}
            prediction = paper.w @ x
            assert ours.value(x) == pytest.approx(prediction, abs=1e-9)
            error = (
                paper.learn(*before, reward, x, 0.9 if gamma is None else gamma) if before else 0
            )
            found = ours.learn(x, reward, rho, gamma, **told)
            assert found == pytest.approx((prediction, error), abs=1e-9)
            before = x, rho, pi
        if episode % 2:
            ours.reset_traces()
        else:
            error = paper.learn(*before, 1, np.zeros(9), 0)
            assert ours.end_episode(1).td_error == pytest.approx(error)
    np.testing.assert_allclose(ours.weights, paper.w, atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_follow_gives_the_papers_weights_with_a_discount_by_state(method):
    rng = np.random.default_rng(2)
    sample = random_mdp(rng, (5, 4), rng.uniform(0.5, 1, 5)).sample(500, rng)
    ours, paper = pair(method, rng.normal(size=4), 0.8)
    path = [paper.w.copy()]
    for x, rho, pi, *arrival in zip(
        *(sample.features, sample.ratios, sample.target),
        *(sample.rewards, sample.next_features, sample.discounts),
        strict=True,
    ):
        paper.learn(x, rho, pi, *arrival)
        path.append(paper.w.copy())
    weights, diverged = follow(ours, sample, [0, 7, 7, 500])
    np.testing.assert_allclose(weights, np.array(path)[[0, 7, 7, 500]], atol=1e-9)
    assert not diverged
    assert sample.terminal.any()


def test_importance_traces_give_maei_and_suttons_gq():
    rng = np.random.default_rng(3)
    sample, start = random_mdp(rng, (5, 2, 4), 0.9).sample(500, rng), rng.normal(size=4)
    rates = {"gamma": 0.9, "lambda_": 0.8, "alpha": 0.01, "beta": 0.03}
    paper = papers.GQLambda(start, **rates)
    steps = sample.features, sample.ratios, sample.rewards, sample.expected_features
    for *step, terminal in zip(*steps, sample.terminal, strict=True):
        paper.learn(*step)
        paper.e *= not terminal
    ours = GQSigmaLambda(4, sigma=0, initial_weights=start, **rates)
    found = follow(ours, Experience(sample), [500], trace="importance").weights[0]
    np.testing.assert_allclose(found, paper.theta, atol=1e-9)


def test_on_baird_td_diverges_and_the_gradient_methods_do_not():
    baird = domain("baird", state_only=True)
    seen = Experience(baird.process.sample(20_000, np.random.default_rng(0)))
    settings = {
        "gamma": baird.process.gamma,
        "lambda_": 0,
        "initial_weights": baird.initial_weights,
    }
    errors = {}
    for kind in TD, GTD, TDRC:
        weights = follow(kind(seen.n_features, **settings), seen, [0, 20_000]).weights
        first, last = baird.model.rmsve(weights)
        errors[kind] = last / first
    assert errors[TD] > 1e6
    assert max(errors[GTD], errors[TDRC]) < 2


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (TD(3, gamma=0.9), {}, "sample's 4 features"),
        (TD(4), {}, "gamma must be the sample's"),
        (TD(4, gamma=0.9), {"sigma": 0}, "for GQSigmaLambda"),
        (TD(4, gamma=0.9), {}, "features are of states"),
        (GQSigmaLambda(4, gamma=0.9), {"steps": [51]}, "at most the sample's 50"),
        (GQSigmaLambda(4, gamma=0.9), {"steps": [5, 4]}, "must ascend"),
        (GQSigmaLambda(4, gamma=0.9), {"sigma": [0, 1]}, "one for each of 50 steps"),
        (GQSigmaLambda(4, gamma=0.9), {"sigma": np.full(50, np.nan)}, "from 0 to 1"),
        (GQSigmaLambda(4, gamma=0.9), {"trace": "dutch"}, "trace must be one of"),
    ],
)
def test_follow_refuses(learner, options, message):
    rng = np.random.default_rng(0)
    sample = random_mdp(rng, (5, 2, 4), 0.9).sample(50, rng)
    with pytest.raises(ValueError, match=message):
        follow(learner, sample, **{"steps": [50]} | options)


@pytest.mark.parametrize("kind", OFF_POLICY)
@pytest.mark.parametrize("size", [1e-4, 1, 1e4])
@pytest.mark.parametrize("first", [1e-6, 1, 1e6])
def test_defaults_learn_in_any_unit_and_after_any_first_features(kind, size, first):
    """A cycle of five states pays 1 at each step, so each is worth 10."""
    rng, learner = np.random.default_rng(0), kind(5, gamma=0.9)
    states = size * (np.eye(5) + 0.2)
    learner.learn(first * states[4], 0)
    for t in range(4000):
        learner.learn(states[t % 5], 1, rho=rng.choice([0.8, 1.2]))
    assert states @ learner.weights == pytest.approx(np.full(5, 10), rel=0.05)


@pytest.mark.parametrize("kind", OFF_POLICY)
def test_a_saved_or_pickled_learner_goes_on_as_the_original(kind, tmp_path):
    rng, learner = np.random.default_rng(0), kind(6)
    steps = [(rng.random(6), rng.normal(), rng.uniform(0, 2)) for _ in range(100)]
    for step in steps[:40]:
        learner.learn(*step)
    learner.save(tmp_path / "learner.npz")
    twins = learner, kind.load(tmp_path / "learner.npz"), pickle.loads(pickle.dumps(learner))
    original, *others = ([twin.learn(*step) for step in steps[40:]] for twin in twins)
    assert others == [original, original]


@pytest.mark.parametrize(
    ("learner", "arguments", "message"),
    [
        (TD(2), {"target_probability": 0.5}, "to no other"),
        (TD(2, trace="tree_backup"), {}, "target_probability must be given"),
        (TD(2), {"rho": -1}, "rho must be at least 0"),
        (GTD(2), {"rho": np.nan}, "rho must be"),
        (TDRC(2), {"gamma": 1.5}, "gamma must be"),
    ],
)
def test_an_argument_is_used_or_refused(learner, arguments, message):
    with pytest.raises(ValueError, match=message):
        learner.learn([0.5, 1.0], 0, **arguments)


def test_divergence_is_raised_and_stays():
    learner = TD(1, alpha=10)
    with pytest.raises(DivergenceError, match="TD has diverged"):
        [learner.learn([1.0], 1, gamma=0) for _ in range(1000)]
    learner.reset_traces()
    with pytest.raises(DivergenceError):
        learner.learn([1.0], 1)
