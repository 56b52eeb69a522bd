"""The simulation job: python -m swiftgq.pipeline.simulate ORDER.json"""

import json
import sys
from importlib import import_module
from pathlib import Path

from swiftgq.files import write_archive
from swiftgq.pipeline import provenance
from swiftgq.pipeline.batch import run_batch
from swiftgq.pipeline.store import KIND


def main(path: Path) -> None:
    order = json.loads(path.read_bytes())
    experiment = import_module(f"swiftgq.experiments.{order['experiment']}")
    record = provenance.of_experiment(order["experiment"])
    provenance.require_unchanged(path.parent.name, record)
    cells, elapsed = run_batch(experiment.simulate, order)
    write_archive(path.with_suffix(".npz"), KIND, order | record | {"elapsed": elapsed}, cells)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
