def runs_and_tables(wildcards):
    return plan.table_inputs(wildcards.name, wait_for=checkpoints.choose.get)


# Settings that are selected on tuning runs. Later sweeps are planned once this has run.
checkpoint choose:
    input:
        runs_and_tables,
    output:
        "results/choices/{name}/{key}.npz",
    log:
        "results/logs/choose/{name}-{key}.log",
    localrule: True
    params:
        study=lambda wildcards: plan.study(wildcards.name),
    message:
        "{params.study}: select by {wildcards.name}"
    shell:
        "{JOB} tabulate {plan.config_file:q} {wildcards.name} {output:q} >{log:q} 2>&1"


# A figure's numbers, or a claim's verdict.
rule tabulate:
    input:
        runs_and_tables,
    output:
        "results/tables/{name}/{key}.npz",
    log:
        "results/logs/tabulate/{name}-{key}.log",
    localrule: True
    params:
        study=lambda wildcards: plan.study(wildcards.name),
    message:
        "{params.study}: tabulate {wildcards.name}"
    shell:
        "{JOB} tabulate {plan.config_file:q} {wildcards.name} {output:q} >{log:q} 2>&1"
