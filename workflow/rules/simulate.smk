# An order names the runs of one job. The plan writes orders only for runs that no result holds.
rule simulate:
    input:
        ancient("results/runs/{experiment}/{code}/{job}.json"),
    output:
        "results/runs/{experiment}/{code}/{job}.npz",
    log:
        "results/logs/simulate/{experiment}/{code}-{job}.log",
    resources:
        mem_mb=job_megabytes,
        runtime=job_minutes,
    params:
        summary=job_summary,
    message:
        "{params.summary}"
    shell:
        "{JOB} simulate {input:q} >{log:q} 2>&1"
