scale:
  runs: 2
  steps: 3000
  n_features: [50, 100]
  floor: {n_features: 100, stands_for: [100000000]}
