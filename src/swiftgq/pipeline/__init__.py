"""What the Snakemake rules call: the config, the plan, the result store and the jobs."""

from pathlib import Path

RESULTS = Path("results")


class Refusal(ValueError):
    """A fault that the user can mend. Commands show its message without a traceback."""
