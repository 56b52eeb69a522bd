# Each stage is a module of swiftgq.pipeline. A `key` or `code` in a path is a digest of all that the
# result depends on, so an edit asks for a new file and nothing needs to be made twice.
import shlex
import sys

JOB = f"{shlex.quote(sys.executable)} -m swiftgq.pipeline.job"


wildcard_constraints:
    name=r"\w+",
    key="[0-9a-f]{16}",


# Snakemake's default limit on job starts never binds here, but it leaves a timer running for each
# finished job, which soon costs a fifth of a core. No option turns it off.
rate_limit = getattr(workflow.scheduling_settings, "max_jobs_per_timespan", None)
if rate_limit and (rate_limit.max_jobs, rate_limit.timespan) == (100, 1):
    workflow.scheduling_settings.max_jobs_per_timespan = None
