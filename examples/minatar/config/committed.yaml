# The scale of the committed figures/, for which the report was written.
minatar:
  runs: 5
  frames: 2_000_000
  tuning_runs: 1
  tuning_frames: 500_000
