swift_sarsa:
  runs: 3
  steps: 3000
  n_features: [50, 100]
  meta_step_sizes: [0.001, 0.1]
  initial_step_sizes: [0.001, 0.5]
  decay: {n_features: 50}
  credit: {n_features: 50, fixed_step_sizes: [0.01, 0.1], tuning_runs: 1}
  assumptions: {n_features: 50, gammas: [0.98], lambdas: [0, 0.9]}
  claims:
    runs: 3
    small_step_size: 0.001
    large_step_size: 0.5
    rising_meta_step_sizes: [0.001, 0.1]
    close_meta_step_sizes: [0.001, 0.1]
    close_initial_step_sizes: [0.001, 0.5]
    meta_step_size: 0.1
    decay_meta_step_sizes: [0.1]
