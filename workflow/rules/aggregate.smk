AGGREGATE = (
    "{PYTHON:q} -m swiftgq.pipeline.aggregate {CONFIG:q} {params.name} {output:q} {input:q}"
    " >{log:q} 2>&1"
)

for table in plan.tables:
    if isinstance(table, Choice):

        # Later sweeps are planned once this has run.
        checkpoint:
            name:
                table.name
            input:
                plan.table_inputs(table),
            output:
                plan.table_path(table),
            log:
                f"results/logs/{table.name}.log",
            localrule: True
            params:
                name=table.name,
            message:
                "{rule}: {output}"
            shell:
                AGGREGATE

    else:

        rule:
            name:
                f"aggregate_{table.name}"
            input:
                plan.table_inputs(table),
            output:
                plan.table_path(table),
            log:
                f"results/logs/aggregate_{table.name}.log",
            localrule: True
            params:
                name=table.name,
            message:
                "{rule}: {output}"
            shell:
                AGGREGATE
