import sys
from pathlib import Path

from swiftgq.pipeline.plan import Plan, job_megabytes, job_minutes
from swiftgq.study.declarations import Choice


configfile: Path(workflow.basedir, "config/config.yaml")


report: "workflow/report/workflow.rst"


plan = Plan(config, wait_for=lambda choice: getattr(checkpoints, choice).get())
PYTHON = sys.executable
CONFIG = plan.config_file()

# Snakemake's default limit on job starts never binds here, but it leaves a timer running for each
# finished job, which soon costs a fifth of a core. No option turns it off.
rate_limit = getattr(workflow.scheduling_settings, "max_jobs_per_timespan", None)
if rate_limit and (rate_limit.max_jobs, rate_limit.timespan) == (100, 1):
    workflow.scheduling_settings.max_jobs_per_timespan = None


rule all:
    input:
        [plan.figure_paths(figure) for figure in plan.figures],
    localrule: True


include: "workflow/rules/simulate.smk"
include: "workflow/rules/aggregate.smk"
include: "workflow/rules/plot.smk"
