prediction:
  runs: 3
  tuning_runs: 1
  dynamic_sigmas: [0.3, 0.7]
  coarse_sigmas: [0, 1]
  baird: {steps: 300, alphas: [0.01, 0.02], step_size_ratios: [1]}
  boyan: {steps: 300, alphas: [0.08], step_size_ratios: [0.25]}
  cart_pole: {steps: 300, alphas: [0.001], step_size_ratios: [0.25]}
