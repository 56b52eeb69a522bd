# This takes the place of profiles/default, so it repeats that file's keys.
rerun-triggers: mtime
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
force-use-threads: true  # or each job would start a Snakemake of its own
quiet: [reason]  # a reason lists every input of its job

executor: slurm
jobs: 100
local-cores: 2  # tables and plots run on the login node, which others share
retries: 2  # each retry asks for more memory and time
latency-wait: 60
slurm-status-command: squeue  # works with or without an accounting database
