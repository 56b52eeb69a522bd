"""One job of the workflow: python -m swiftgq.pipeline.job STAGE [ARGUMENT ...]"""

import sys
from importlib import import_module

from swiftgq.pipeline import Refusal
from swiftgq.pipeline.imports import use_working_folder


def main(stage: str, *arguments: str) -> None:
    use_working_folder()
    try:
        import_module(f"swiftgq.pipeline.{stage}").main(*arguments)
    except Refusal as refusal:
        sys.exit(str(refusal))


if __name__ == "__main__":
    main(*sys.argv[1:])
