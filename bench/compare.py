"""Compares two runs that were written with --json: Kiln's times, and its ratios to the fastest peer."""

import argparse
import json
from pathlib import Path

from timing import Result


def load(path: Path) -> dict[str, Result]:
    return {fields["row"]: Result(**fields) for fields in json.loads(path.read_bytes())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    arguments = parser.parse_args()
    before, after = load(arguments.before), load(arguments.after)
    print("| row | before, µs | after, µs | speed-up | ratio before | ratio after |\n| --- |" + " --: |" * 5)
    for row in (row for row in before if row in after):
        old, new = before[row].seconds["kiln"], after[row].seconds["kiln"]
        ratios = f"{before[row].ratio:.2f} | {after[row].ratio:.2f}".replace("nan", "")
        print(f"| {row} | {old * 1e6:.1f} | {new * 1e6:.1f} | {old / new:.2f} | {ratios} |")
    if lone := before.keys() ^ after.keys():
        print("\nIn one run only:", ", ".join(sorted(lone)))


if __name__ == "__main__":
    main()
