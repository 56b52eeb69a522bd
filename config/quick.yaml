# Every figure at a small scale. It is laid over config.yaml.
output_dir: preview
preview: true
job_seconds: 10

swift_sarsa:
  steps: 60000
  n_features: [1000, 4000]
  meta_step_sizes: [1.0e-4, 1.0e-3, 1.0e-2, 0.1]
  initial_step_sizes: [1.0e-7, 1.0e-5, 1.0e-3, 0.1]
  decay: {n_features: 2000, step_size_decays: [0.99, 1]}
  credit:
    n_features: 4000
    meta_step_size: 0.1
    fixed_step_sizes: [1.0e-4, 1.0e-3, 3.0e-3, 1.0e-2, 3.0e-2]
  assumptions:
    n_features: 1000
    gammas: [0.9, 0.98]
    lambdas: [0, 0.5, 0.9, 0.99]

divergence:
  runs: 20
  map_intervals: 20

prediction:
  runs: 20
  tuning_runs: 3
  dynamic_sigmas: [0.1, 0.3, 0.5, 0.7, 0.9]

mountain_car:
  runs: 15
  episodes: 200
  tuning_runs: 3
  step_size_ratios: [0.0009765625, 0.015625, 0.25]
  dynamic_sigmas: [0.1, 0.3, 0.5, 0.7, 0.9]
  assumptions:
    runs: 5
    dynamic_sigmas: [0.5]
    alphas: [0.001, 0.01]
    n_features: [256, 1024]
    exploration_rates: [0.01, 0.1]
    hashed_n_features: [256, 2048]
