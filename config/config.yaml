# README.md in this folder describes each key. Each study holds its own defaults, at the papers' scale.
seed: 0
output_dir: figures
quick: false
preview: false
job_seconds: 40
