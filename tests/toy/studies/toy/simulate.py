import time

import myalgo

from swiftgq import DivergenceError


def run(seed, *, rate, pause, size):
    time.sleep(pause)
    if rate == 0.9 and seed.run == 1:
        raise DivergenceError("too fast")
    if rate == 0.8 and seed.run == 2:
        raise ZeroDivisionError("a fault of the user's")
    noise = seed.generator().random(size + seed.run)
    return {"score": myalgo.GAIN * rate + noise[0] / 100, "noise": noise}
