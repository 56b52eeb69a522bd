def drawn(wildcards):
    """Dates say nothing about a figure that came with a clone, or from another config. So it is
    made again, as if named in --forcerun, unless its bytes are those of the drawn figure."""
    if plan.is_published(wildcards.name):
        return ancient(plan.drawn(wildcards.name))
    workflow.dag.forcefiles.update(plan.target_files([plan.figures[wildcards.name]]))
    # Not ancient: Snakemake drops even a forced job whose ancient input exists and is also due.
    return plan.drawn(wildcards.name)


# Copy a figure into the output folder, and bring the gallery there up to date.
rule publish:
    input:
        drawn,
    output:
        plan.published("{name}", "picture"),
    wildcard_constraints:
        name=plan.pattern("picture"),
    localrule: True
    params:
        study=lambda wildcards: plan.study(wildcards.name),
        files=lambda wildcards: plan.file_names(wildcards.name),
    message:
        "{params.study}: publish {output[0]}"
    shell:
        "{JOB} publish {input:q} {plan.folder:q} {params.files:q}"


use rule publish as publish_typeset with:
    output:
        plan.published("{name}", "typeset"),
    wildcard_constraints:
        name=plan.pattern("typeset"),


use rule publish as publish_verdicts with:
    output:
        plan.published("{name}", "verdicts"),
    wildcard_constraints:
        name=plan.pattern("verdicts"),


# Each `publish` renews the gallery, so this runs only when that is missing.
rule gallery:
    input:
        ancient(plan.target_files(plan.figures.values())),
    output:
        plan.gallery,
    localrule: True
    message:
        "gallery: write {output}"
    shell:
        "{JOB} gallery {plan.folder:q}"
