def request(figure):
    def path(_):
        file, renewed = plan.request(figure)
        return file if renewed else ancient(file)

    return path


for figure in plan.figures:

    rule:
        name:
            figure.name
        input:
            plan.table_path(figure),
            plan.shown_in(figure),
            request(figure),
        output:
            report(
                plan.figure_paths(figure)[0],
                caption="../report/figure.rst",
                category=figure.source.split(", ")[0],
                labels={"title": figure.title},
            ),
            plan.figure_paths(figure)[1:],
        log:
            f"results/logs/{figure.name}.log",
        localrule: True
        params:
            key=plan.figure_key(figure),
            caption=plan.caption(figure),
            provenance=plan.provenance(figure),
        message:
            "{rule}: {output[0]}"
        shell:
            "{PYTHON:q} -m swiftgq.pipeline.draw {CONFIG:q} {rule} {params.key} >{log:q} 2>&1"
