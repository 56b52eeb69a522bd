# An order names the runs of one job. The plan writes orders only for runs that no result holds.
rule simulate:
    input:
        ancient("results/runs/{study}/{code}/{job}.json"),
    output:
        "results/runs/{study}/{code}/{job}.npz",
    log:
        "results/logs/simulate/{study}/{code}-{job}.log",
    priority: urgency
    resources:
        mem_mb=lambda wildcards, attempt: attempt * job_megabytes(order(wildcards)),
        runtime=lambda wildcards, attempt: attempt * job_minutes(order(wildcards)),
    params:
        summary=lambda wildcards: job_summary(order(wildcards)),
    message:
        "{params.summary}"
    run:
        plan.simulate(input[0], output[0], log[0], threads)
