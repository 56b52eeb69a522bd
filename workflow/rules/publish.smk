# Copy a figure into the output folder, and bring the pages there up to date.
rule publish:
    input:
        drawn,
        lambda wildcards: plan.meanwhile(figure_name(wildcards)),
    output:
        plan.files_of_kind("picture"),
    log:
        "results/logs/publish/{name}.log",
    wildcard_constraints:
        name=plan.pattern("picture"),
    priority: SHORT_JOB
    localrule: True
    params:
        study=lambda wildcards: plan.study(figure_name(wildcards)),
    message:
        "{params.study}: publish {output[0]}"
    run:
        plan.publish(figure_name(wildcards), log[0])


use rule publish as publish_typeset with:
    output:
        plan.files_of_kind("typeset"),
    wildcard_constraints:
        name=plan.pattern("typeset"),


if "claims" in plan.figures:

    use rule publish as publish_verdicts with:
        output:
            plan.target_files([plan.figures["claims"]]),
        log:
            "results/logs/publish/claims.log",


# A page is written from what lies in the folder, so it needs no figure to be made.
rule gallery:
    input:
        renew_pages,
    output:
        (plan.folder / "{page}.md").as_posix(),
    log:
        "results/logs/gallery/{page}.log",
    wildcard_constraints:
        page="README|supplement",
    localrule: True
    message:
        "pages: write {output}"
    run:
        plan.write_pages(log[0])
