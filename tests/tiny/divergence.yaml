divergence:
  runs: 3
  steps: 500
  map_intervals: 4
  paper: {steps: 200, other_alphas: [0.05], other_sigmas: [0, 1]}
  ratios: {step_size_ratios: [1], sigmas: [0], paper_lambda_alphas: [0.01]}
  theorem: {steps: 500, sigmas: [0]}
