# An order names the runs of one job. The plan writes orders only for runs that no result holds.
for experiment in plan.experiments:

    rule:
        name:
            f"simulate_{experiment}"
        input:
            order=ancient(f"results/runs/{experiment}/{{code}}/{{job}}.json"),
        output:
            f"results/runs/{experiment}/{{code}}/{{job}}.npz",
        log:
            f"results/logs/simulate_{experiment}/{{code}}-{{job}}.log",
        resources:
            mem_mb=job_megabytes,
            runtime=job_minutes,
        message:
            "{rule}: {output}"
        shell:
            "{PYTHON:q} -m swiftgq.pipeline.simulate {input.order:q} >{log:q} 2>&1"
