rule draw:
    input:
        lambda wildcards: plan.table_file(wildcards.name),
    output:
        report(
            directory("results/figures/{name}/{key}"),
            patterns=["{stem}.png", "{stem}.html"],
            caption="../report/figure.rst",
            category=lambda wildcards: as_label(
                plan.figures[wildcards.name].source.split(", ")[0]
            ),
            labels=lambda wildcards: {"title": as_label(plan.figures[wildcards.name].title)},
        ),
    log:
        "results/logs/draw/{name}-{key}.log",
    priority: SHORT_JOB
    localrule: True
    params:
        study=lambda wildcards: plan.study(wildcards.name),
        caption=lambda wildcards: plan.report_caption(wildcards.name),
        provenance=lambda wildcards: plan.report_provenance(wildcards.name),
    message:
        "{params.study}: draw {wildcards.name}"
    run:
        plan.make("draw", wildcards.name, output[0], log[0])
