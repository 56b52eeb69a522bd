from pathlib import Path


def run(seed):
    return {"score": float(Path("offset.txt").read_text())}
