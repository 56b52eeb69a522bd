# The published scale. It takes about 18 hours of one core: see README.md for Slurm.
studies: [minatar]
job_seconds: 120
minatar:
  runs: 30
  frames: 5_000_000
  tuning_runs: 3
  tuning_frames: 2_000_000
