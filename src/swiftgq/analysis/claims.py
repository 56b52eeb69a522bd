"""The table of claims: each rule of `verdicts`, applied to this run's results."""

import pandas as pd

from swiftgq.analysis.claims_gq import gq_claims
from swiftgq.analysis.claims_swift import swift_claims
from swiftgq.pipeline.lab import Lab


def claims(lab: Lab) -> pd.DataFrame:
    return pd.DataFrame(claim.row() for claim in (*swift_claims(lab), *gq_claims(lab)))
