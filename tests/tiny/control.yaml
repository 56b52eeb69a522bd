control:
  runs: 2
  tuning_runs: 1
  steps: 600
  step_sizes: [0.1, 10]
