"""Times a token of the Llama example beside llama.cpp's llama-bench, from the same GGUF files."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from timing import Result, table

import kiln

WARMING_TOKENS, TOKENS, TURNS = 32, 128, 3


def by_kiln(program: Path, file: Path) -> float:
    """The example writes each token as it comes. Should two be read at once, they count as one."""
    with subprocess.Popen(
        [program, file, "a", str(WARMING_TOKENS + TOKENS)], 0, stdout=subprocess.PIPE
    ) as run:
        assert run.stdout
        times = [time.perf_counter() for _ in iter(partial(run.stdout.read, 4096), b"")][WARMING_TOKENS:-1]
    if run.returncode or len(times) < 2:
        sys.exit(f"{file}: the example failed, or its text ended at once")
    return (times[-1] - times[0]) / (len(times) - 1)


def by_llama_cpp(program: str, file: Path) -> float:
    options = f"-p 0 -n {TOKENS} -d {WARMING_TOKENS} -r 1 -t {kiln.get_num_threads()} -o json"
    done = subprocess.run([program, "-m", file, *options.split()], capture_output=True, check=True)
    return 1 / float(json.loads(done.stdout)[0]["avg_ts"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--example", type=Path, default=Path("build/examples/llama"))
    parser.add_argument("--peer", default="llama-bench")
    options, results = parser.parse_args(), []
    for file in options.files:
        turns = [(by_kiln(options.example, file), by_llama_cpp(options.peer, file)) for _ in range(TURNS)]
        medians = map(statistics.median, zip(*turns, strict=True))
        results.append(Result(file.name, dict(zip(("kiln", "llama.cpp"), medians, strict=True)), None))
    print(table(results))


if __name__ == "__main__":
    main()
