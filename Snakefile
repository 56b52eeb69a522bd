from pathlib import Path

from swiftgq.pipeline.plan import Plan, job_megabytes, job_minutes, job_summary


configfile: Path(workflow.basedir, "config/config.yaml")


report: "workflow/report/workflow.rst"


plan = Plan(config)
config.update(plan.config.model_dump(mode="json"))


rule all:
    input:
        plan.target_files(plan.figures.values()),
        plan.gallery,
    localrule: True


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/tabulate.smk"
include: "workflow/rules/draw.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/targets.smk"


onstart:
    lift_default_rate_limit()
    plan.start()


onsuccess:
    plan.end()


onerror:
    plan.end()
