"""The kernels give the same bytes whatever the width of the processor's vectors."""

import pytest
from learners import run_python

from swiftgq.jit.simd.lanes import WIDTH

CODE = """
import hashlib
import numpy as np
from swiftgq import GQControl, MountainCar, OperantConditioning, SwiftSarsa, Trainer
from swiftgq.jit.simd.lanes import WIDTH

learned = []
for settings in {}, {"meta_step_size": 0.1, "initial_step_size": 0.01, "max_step_size": 1}:
    agent = SwiftSarsa(3000, 4, **settings)
    task = OperantConditioning(3000)
    Trainer(agent, task, temperature=0.1, seed=1, progress=False).run(steps=9000)
    rng = np.random.default_rng(0)
    for _ in range(300):
        agent.learn(rng.normal(size=3000) * (rng.random(3000) < 0.1), rng.normal(), 1)
    learned += agent.weights, agent.step_sizes
coder = MountainCar().tile_coder()
agent = GQControl(coder.n_features, 3)
Trainer(agent, MountainCar(), coder, seed=1, progress=False).run(steps=9000)
print(WIDTH, *(hashlib.sha256(a.tobytes()).hexdigest() for a in (*learned, agent.weights)))
"""


@pytest.mark.skipif(WIDTH < 16, reason="needs a processor with AVX-512")
def test_avx2_and_avx512_learn_the_same_bytes():
    wide = run_python(CODE).split()
    narrow = run_python(CODE, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma").split()
    assert (wide[0], narrow[0]) == ("16", "8")
    assert wide[1:] == narrow[1:]
