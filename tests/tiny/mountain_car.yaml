mountain_car:
  runs: 4
  episodes: 20
  tuning_runs: 2
  alphas: [0.002]
  n_features: [512, 1024]
  step_size_ratios: [0.015625, 0.25]
  dynamic_sigmas: [0.3, 0.7]
  claims: {runs: 4, dynamic_sigmas: [0.5], schedule_runs: 2}
  near_instability: {runs: 2, dynamic_sigmas: [0.9]}
  large_alpha: {runs: 4, sigma_0_runs: 2}
  assumptions:
    runs: 2
    dynamic_sigmas: [0.5]
    alphas: [0.5]
    step_size_ratios: [0.015625, 0.25]
    n_features: [128]
    exploration_rates: [0.1]
    hashed_n_features: [256]
