# Every figure at the small scale that its study declares.
quick: true
output_dir: preview
job_seconds: 10
