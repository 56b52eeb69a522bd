# Each stage is a module of swiftgq.pipeline. A `key` or `code` in a path is a digest of all that the
# result depends on, so an edit asks for a new file and nothing needs to be made twice.
from pathlib import Path

from swiftgq.pipeline.plan import job_megabytes, job_minutes, job_summary, order_of

# Priorities. One job of each simulation starts first and compiles its kernels. While it does, the
# other cores have other simulations' first jobs, tables and drawings to take before the rest.
FIRST_JOB, SHORT_JOB, TUNING, OTHER = 4, 3, 2, 1


wildcard_constraints:
    name=r"\w+",
    key="[0-9a-f]{16}",


def result(wildcards):
    return Path("results/runs", wildcards.study, wildcards.code, f"{wildcards.job}.npz")


def order(wildcards):
    return order_of(result(wildcards))


def urgency(wildcards):
    if plan.is_first_job(result(wildcards)):
        return FIRST_JOB
    return TUNING if order(wildcards)["tuning"] else OTHER


def as_label(text):
    """An invisible word joiner keeps Snakemake's report from taking braces for a wildcard."""
    return text.replace("{", "{\u2060")


def figure_name(wildcards):
    return wildcards.get("name", "claims")


def drawn(wildcards):
    """Dates say nothing about a figure that came with a clone, or from another config. So it is
    made again, as if named in --forcerun, unless its bytes are those of the drawn figure."""
    name = figure_name(wildcards)
    if plan.is_published(name, touching=workflow.touch):
        return ancient(plan.drawn(name, wait_for=checkpoints.choose.get))
    workflow.dag.forcefiles.update(plan.target_files([plan.figures[name]]))
    # Not ancient: Snakemake drops even a forced job whose ancient input exists and is also due.
    return plan.drawn(name, wait_for=checkpoints.choose.get)


def pages(wildcards):
    return plan.page_files()


def renew_pages(wildcards):
    """Likewise, a page is written again unless its bytes are those that it would get."""
    workflow.dag.forcefiles.update(plan.outdated_pages())
    return []
