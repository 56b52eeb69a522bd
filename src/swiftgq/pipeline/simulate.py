"""The simulation job: python -m swiftgq.pipeline.simulate ORDER.json"""

import json
import pkgutil
import sys
from pathlib import Path

from swiftgq.files import write_archive
from swiftgq.pipeline import provenance
from swiftgq.pipeline.batch import run_batch
from swiftgq.pipeline.store import KIND


def main(path: Path) -> None:
    order = json.loads(path.read_bytes())
    simulate = pkgutil.resolve_name(order["experiment"])
    record = provenance.of_experiment(order["experiment"])
    provenance.require_unchanged(path.parent.name, record)
    cells, elapsed = run_batch(simulate, order)
    write_archive(path.with_suffix(".npz"), KIND, order | record | {"elapsed": elapsed}, cells)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
