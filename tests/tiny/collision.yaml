collision:
  runs: 3
  tuning_runs: 1
  steps: 200
  lambdas: [0.5]
  alphas: [0.01, 0.1]
  step_size_ratios: [1]
