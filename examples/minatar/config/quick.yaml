# A preview, too short to learn much. An episode of Freeway takes 2,501 frames.
preview: true
output_dir: preview
minatar:
  runs: 2
  frames: 5_200
  tuning_runs: 1
  tuning_frames: 2_000
  points: 2
  rates: [0.1, 0.3]
  exploration_frames: 1_000
