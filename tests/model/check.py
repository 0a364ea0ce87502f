"""Checks the model with spin, and the simulator's histories against it. docs/model.md describes both."""

import argparse
import sys
import tempfile
from pathlib import Path

import exhaustive
import holds
import spin
import traces

SEEDS, SEEDS_OF_SLICE = 300, 30


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/model/run", description=__doc__)
    parser.add_argument("--simulator", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--full", action="store_true", help="every configuration and planted bug, and more seeds")
    parser.add_argument("--seeds", type=int, nargs=2, metavar=("FIRST", "LAST"), help="only these seeds' histories")
    options = parser.parse_args()
    if not options.simulator.is_file():
        sys.exit(f"There is no {options.simulator}. `tools/dev simulate` builds it.")
    first, last = options.seeds or (1, SEEDS if options.full else SEEDS_OF_SLICE)
    if last < first:
        parser.error("LAST is before FIRST")
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(prefix="opledger-model-") as folder:
        try:
            if not options.seeds:
                for model in (exhaustive.ONE_OPERATION, holds.HOLDS):
                    exhaustive.check(Path(folder), model, options.full)
            seeds = range(first, last + 1)
            traces.check(Path(folder), options.simulator.resolve(), seeds, must_cover=not options.seeds)
        except spin.CheckFailed as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
