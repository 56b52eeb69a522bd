"""Running in stretches of about a tenth of a second, so that a bar can move and Ctrl-C can act."""

import time

from swiftgq.run.control import ENDLESS, Run

_SECONDS = 0.1
_DELAY = 1  # a shorter run shows no bar


def run_with_progress(
    run: Run, steps: int | None, episodes: int | None, shown: bool | None
) -> None:
    from tqdm.auto import tqdm

    hidden = None if shown is None else not shown  # None hides it unless on a terminal
    unit, stretch = "step" if steps else "episode", 100
    with tqdm(
        total=steps or episodes,
        unit=unit,
        unit_scale=True,
        disable=hidden,
        delay=0 if shown else _DELAY,
    ) as bar:
        while run.steps < (steps or ENDLESS) and run.n_episodes < (episodes or ENDLESS):
            start = time.perf_counter()
            run.until(steps=min(run.steps + stretch, steps or ENDLESS), episodes=episodes)
            if run.diverged:
                break
            stretch = max(1, int(stretch * min(_SECONDS / (time.perf_counter() - start), 100)))
            bar.update((run.steps if steps else run.n_episodes) - bar.n)
