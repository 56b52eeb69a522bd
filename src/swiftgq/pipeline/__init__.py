"""What the Snakemake rules call: the config, the plan, the result store and the jobs."""
