"""The aggregation job: python -m swiftgq.pipeline.aggregate CONFIG.json NAME OUTPUT [INPUT ...]"""

import json
import sys
from importlib import import_module
from pathlib import Path

from swiftgq.files import write_archive
from swiftgq.pipeline import provenance
from swiftgq.pipeline.config import TABLES, check
from swiftgq.pipeline.lab import Lab
from swiftgq.pipeline.store import KIND
from swiftgq.pipeline.study import Choice


def main(config_file: str, name: str, output: str, *files: str) -> None:
    config, table = check(json.loads(Path(config_file).read_bytes())), TABLES[name]
    analyse = getattr(import_module(f"swiftgq.analysis.{table.study}"), name)
    record = provenance.of_table(table, config)
    provenance.require_unchanged(Path(output).stem, record)
    frame = analyse(Lab(table, config, [Path(file) for file in files]))
    if isinstance(table, Choice):
        text = json.dumps(frame.to_dict("records"))
    else:
        text = frame.to_csv(index=False, float_format="%.8g", lineterminator="\n")
    write_archive(Path(output), KIND, record, {"text": text.encode()})


if __name__ == "__main__":
    main(*sys.argv[1:])
