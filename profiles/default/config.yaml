# Results are named for their code and settings, so Snakemake need not track those as well.
rerun-triggers: mtime
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
force-use-threads: true  # or each job would start a Snakemake of its own
quiet: [reason]  # a reason lists every input of its job
