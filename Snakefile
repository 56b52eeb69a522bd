import sys
from pathlib import Path

from swiftgq.pipeline.plan import Plan, job_megabytes, job_minutes
from swiftgq.pipeline.study import Choice


configfile: Path(workflow.basedir, "config/config.yaml")


report: "workflow/report/workflow.rst"


plan = Plan(config, wait_for=lambda choice: getattr(checkpoints, choice).get())
PYTHON = sys.executable
CONFIG = plan.config_file()


rule all:
    input:
        [plan.figure_paths(figure) for figure in plan.figures],
    localrule: True


include: "workflow/rules/simulate.smk"
include: "workflow/rules/aggregate.smk"
include: "workflow/rules/plot.smk"
