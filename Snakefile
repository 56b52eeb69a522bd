from swiftgq.pipeline.plan import Plan

# The defaults are in config/config.yaml, and `config` holds what the command line lays over them.
plan = Plan(config)
config.clear()
config.update(plan.config.values())


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"


rule all:
    input:
        plan.target_files(plan.figures.values()),
        pages,
    localrule: True


include: "workflow/rules/simulate.smk"
include: "workflow/rules/tabulate.smk"
include: "workflow/rules/draw.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/targets.smk"


onstart:
    plan.start()


onsuccess:
    plan.end()


onerror:
    plan.end()
