# README.md in this folder describes each key. Each study holds its own defaults, at the papers'
# scale: `swiftgq config` prints them all.
seed: 0
output_dir: figures
studies: []
quick: false
job_seconds: 40
figure_width: auto
figure_font: DejaVu Sans
figure_formats: [pdf, png]
