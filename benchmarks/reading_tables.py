"""Time and peak memory to load a large table of results, beside a bare csv.DictReader loop."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

MEASURE = """
import resource, sys, time
{setup}
start = time.process_time()
{work}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""
OURS = MEASURE.format(
    setup="from adjudge.importers.loading import load_results",
    work="results = load_results(sys.argv[1])",
)
FLOOR = MEASURE.format(setup="import csv", work="rows = list(csv.DictReader(open(sys.argv[1])))")
COLUMNS = ("system", "item", "trial", "score", "topic")


def write(path, systems, items, trials):
    rows = (
        (f"model-{system}", f"q{item}", trial, (item + trial + system) % 2, f"topic-{item % 20}")
        for system in range(systems)
        for item in range(items)
        for trial in range(trials)
    )
    with path.open("w") as file:
        if path.suffix == ".csv":
            file.write(",".join(COLUMNS) + "\n")
            file.writelines(",".join(map(str, row)) + "\n" for row in rows)
        else:
            file.writelines(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in rows)
    return path


def measure(program, path):
    printed = subprocess.check_output([sys.executable, "-c", program, str(path)], text=True)
    return tuple(map(float, printed.split()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="20,000 rows instead of a million")
    rows = 20_000 if parser.parse_args().quick else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        for systems, trials, endings in ((10, 10, ("csv", "jsonl")), (2, 1, ("csv",))):
            shape = systems, rows // systems // trials, trials
            paths = [write(Path(folder, f"results.{ending}"), *shape) for ending in endings]
            floor_seconds, floor_memory = measure(FLOOR, paths[0])
            for path in paths:
                seconds, memory = measure(OURS, path)
                print(
                    f"{shape[0]} systems x {shape[1]:,} items x {shape[2]} trials, {path.suffix}: "
                    f"{seconds:.2f} s of CPU ({seconds / floor_seconds:.1f}x DictReader), "
                    f"{memory:.0f} MB ({memory / floor_memory:.2f}x)"
                )


if __name__ == "__main__":
    main()
