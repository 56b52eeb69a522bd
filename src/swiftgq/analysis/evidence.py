"""A finding, in words."""

import math
from typing import Any, NamedTuple

from swiftgq.analysis.verdicts import Finding
from swiftgq.stats import LEVEL


class Claim(NamedTuple):
    finding: Finding
    measure: str  # what the effect is; a positive one favours the claim
    runs: int  # 0 for exact algebra
    context: str = ""
    depends_on_settings: bool = False  # whether another setting that we ran changes the verdict

    def row(self, name: str, claim: str) -> dict[str, Any]:
        verdict, effect, low, high = self.finding
        if math.isnan(effect):
            size = "this config has too little to compare"
        elif not self.runs:
            size = f"{effect:.3g}, exactly"
        elif math.isfinite(high - low):
            size = f"{effect:.3g} ({LEVEL:.0%} interval {low:.3g} to {high:.3g}, {self.runs} runs)"
        else:
            size = f"{effect:.3g} (no interval: {self.runs} runs are too few, or all alike)"
        return {
            "id": name,
            "claim": claim,
            "verdict": verdict,
            "evidence": f"{self.measure}: {size}. {self.context}".strip(),
            "effect": effect,
            "low": low,
            "high": high,
            "runs": self.runs,
            "depends_on_settings": self.depends_on_settings,
        }
