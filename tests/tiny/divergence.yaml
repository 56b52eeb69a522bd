divergence:
  runs: 3
  steps: 500
  map_intervals: 4
