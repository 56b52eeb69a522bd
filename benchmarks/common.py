"""Timing and tables. Every ratio compares timings taken next to each other."""

import math
import time
from pathlib import Path

import pandas as pd
import yaml

from swiftgq.pipeline.config import check
from swiftgq.text import markdown

ROOT = Path(__file__).parents[1]
CONFIG = check(yaml.safe_load((ROOT / "config/config.yaml").read_bytes()))


def seconds(function, *args, **kwargs):
    start = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start


def rounded(value):
    if not isinstance(value, float) or not value:
        return value
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def show(title, rows):
    print(f"\n### {title}\n\n{markdown(pd.DataFrame(rows).map(rounded))}", flush=True)
