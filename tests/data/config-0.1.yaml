seed: 0
output_dir: figures
preview: false
job_seconds: 40

swift_sarsa:
  runs: 3
  steps: 300000
  n_features: [30000, 60000]
  meta_step_sizes: [1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 0.1, 1]
  initial_step_sizes: [1.0e-8, 1.0e-7, 1.0e-6, 1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 0.1]
  step_size_decay: 0.9999
  max_step_size: 1
  min_step_size: 3.059023205018258e-7  # e^-15
  gamma: 0.98
  lambda: 0.9
  temperature: 0.1
  n_cues: 2
  n_action_bits: 2
  decay:
    n_features: 30000
    step_size_decays: [0.999, 1]
  credit:
    n_features: 60000
    initial_step_size: 1.0e-5
    meta_step_size: 1.0e-2
    fixed_step_sizes: [1.0e-7, 1.0e-6, 3.0e-6, 1.0e-5, 3.0e-5, 1.0e-4, 3.0e-4, 5.0e-4, 1.0e-3]
    tuning_runs: 2
  assumptions:
    n_features: 30000
    gammas: [0.9, 0.95, 0.98, 0.99]
    lambdas: [0, 0.5, 0.8, 0.9, 0.95, 0.99]

divergence:
  runs: 100
  steps: 20000
  alpha: 0.01
  lambda: 0
  two_state_sigma: 0
  baird_sigmas: [0, 0.25]
  paper:
    alpha: 0.05
    sigma: 0
    steps: 200
    other_alphas: [0.001, 0.01, 0.02]
    other_sigmas: [0.25, 0.5, 0.75, 1]
  map_intervals: 100

prediction:
  runs: 100
  tuning_runs: 10
  dynamic_sigmas: &dynamic_sigmas
    [0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22, 0.24, 0.26, 0.28, 0.3, 0.32,
     0.34, 0.36, 0.38, 0.4, 0.42, 0.44, 0.46, 0.48, 0.5, 0.52, 0.54, 0.56, 0.58, 0.6, 0.62, 0.64,
     0.66, 0.68, 0.7, 0.72, 0.74, 0.76, 0.78, 0.8, 0.82, 0.84, 0.86, 0.88, 0.9, 0.92, 0.94, 0.96,
     0.98]
  sigma_spread: 0.01
  estimate: exact
  empirical_steps: 1000000
  baird:
    lambda: 0
    steps: 20000
    alphas: [0.005, 0.01, 0.02, 0.04, 0.08]
    step_size_ratios: [0.25, 1, 4, 16]
  boyan:
    lambda: 0.5
    steps: 10000
    alphas: [0.01, 0.02, 0.04, 0.08, 0.16, 0.32]
    step_size_ratios: [0.0009765625, 0.00390625, 0.015625, 0.0625, 0.25, 1]
  cart_pole:
    lambda: 0.5
    steps: 30000
    alphas: [0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008]
    step_size_ratios: [0.0009765625, 0.00390625, 0.015625, 0.0625, 0.25, 1]

mountain_car:
  runs: 100
  episodes: 400
  tuning_runs: 20
  alphas: [0.001, 0.002]
  n_features: [512, 1024, 2048]
  figure_n_features: 1024
  step_size_ratios:  # 2^-10 … 1
    [0.0009765625, 0.001953125, 0.00390625, 0.0078125, 0.015625, 0.03125, 0.0625, 0.125, 0.25,
     0.5, 1]
  tuning_sigmas: [0, 0.5, 1]
  dynamic_sigmas: *dynamic_sigmas
  sigma_spread: 0.01
  gamma: 0.99
  lambda: 0.99
  exploration_rate: 0.01
  step_limit: 1000
  assumptions:
    runs: 20
    dynamic_sigmas: [0.25, 0.5, 0.75]
    alphas: [0.001, 0.002, 0.01, 0.02]
    n_features: [128, 256, 512, 1024, 2048]
    exploration_rates: [0.001, 0.01, 0.03, 0.1, 0.2]
    hashed_n_features: [128, 256, 512, 1024, 2048, 8192]
