# Every figure, at the least scale that exercises it.
output_dir: out
swift_sarsa:
  runs: 3
  steps: 3000
  n_features: [50, 100]
  meta_step_sizes: [0.001, 0.1]
  initial_step_sizes: [0.001, 0.5]
  decay: {n_features: 50}
  credit: {n_features: 50, fixed_step_sizes: [0.01, 0.1], tuning_runs: 1}
  assumptions: {n_features: 50, gammas: [0.98], lambdas: [0, 0.9]}
divergence:
  runs: 3
  steps: 500
  map_intervals: 4
prediction:
  runs: 3
  tuning_runs: 1
  dynamic_sigmas: [0.3, 0.7]
  baird: {steps: 300, alphas: [0.01, 0.02], step_size_ratios: [1]}
  boyan: {steps: 300, alphas: [0.08], step_size_ratios: [0.25]}
  cart_pole: {steps: 300, alphas: [0.001], step_size_ratios: [0.25]}
mountain_car:
  runs: 4
  episodes: 20
  tuning_runs: 2
  alphas: [0.002]
  n_features: [512, 1024]
  step_size_ratios: [0.015625, 0.25]
  dynamic_sigmas: [0.3, 0.7]
  assumptions:
    runs: 2
    dynamic_sigmas: [0.5]
    alphas: [0.5]
    n_features: [128]
    exploration_rates: [0.1]
    hashed_n_features: [256]
