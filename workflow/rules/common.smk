# Each stage is a module of swiftgq.pipeline. A `key` or `code` in a path is a digest of all that the
# result depends on, so an edit asks for a new file and nothing needs to be made twice.
import shlex
import sys

JOB = f"{shlex.quote(sys.executable)} -m swiftgq.pipeline.job"


wildcard_constraints:
    name=r"\w+",
    key="[0-9a-f]{16}",


def lift_default_rate_limit():
    """Snakemake's default limit on job starts never binds here, but it leaves a timer running for
    each finished job, which soon costs a tenth of a core. No option turns it off."""
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
