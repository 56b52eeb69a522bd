# Settings that are selected on tuning runs. Later sweeps are planned once this has run.
checkpoint choose:
    input:
        lambda wildcards: plan.table_inputs(wildcards.name),
    output:
        "results/choices/{name}/{key}.npz",
    log:
        "results/logs/choose/{name}-{key}.log",
    priority: SHORT_JOB
    localrule: True
    params:
        study=lambda wildcards: plan.study(wildcards.name),
    message:
        "{params.study}: select by {wildcards.name}"
    run:
        plan.make("tabulate", wildcards.name, output[0], log[0])


# A figure's numbers, or a claim's tests.
rule tabulate:
    input:
        lambda wildcards: plan.table_inputs(wildcards.name),
    output:
        "results/tables/{name}/{key}.npz",
    log:
        "results/logs/tabulate/{name}-{key}.log",
    priority: SHORT_JOB
    localrule: True
    params:
        study=lambda wildcards: plan.study(wildcards.name),
    message:
        "{params.study}: tabulate {wildcards.name}"
    run:
        plan.make("tabulate", wildcards.name, output[0], log[0])
