"""Time and peak memory for a million attempts, beside a tenth of the work."""

import json
import tempfile
from pathlib import Path

from harness import ADJUDGE, measure, parser

SYSTEMS = """
WORKING = "We add the two numbers digit by digit, carrying where we must. " * 8

async def old(prompt, seed):
    return f"{WORKING}The answer is {int(prompt) + (seed % 10 > 6)}"

async def new(prompt, seed):
    return f"{WORKING}The answer is {int(prompt) + (seed % 11 > 7)}"
"""
TRIALS = 100


def commands(folder, attempts):
    """Two systems: a run with many trials an item, and a table with one."""
    (folder / "systems.py").write_text(SYSTEMS)
    with (folder / "items.jsonl").open("w") as file:
        for number in range(attempts // TRIALS // 2):
            print(json.dumps({"input": str(number), "target": str(number)}), file=file)
    with (folder / "wide.csv").open("w") as file:
        print("system,item,score", file=file)
        for row in range(attempts):
            print(f"model-{row % 2},q{row // 2},{int(row * 7919 % 11 < 7)}", file=file)
    run = ["run", "items.jsonl", "--model", "systems.py:old", "--model", "systems.py:new"]
    run += ["--trials", TRIALS, "--out", "run"]
    yield "run", run
    yield "resume, nothing to do", run
    yield "export", ["export", "run", "--to", "export.csv"]
    for source, what in (("run", "the run"), ("export.csv", "its CSV"), ("wide.csv", "one trial")):
        for name in ("score", "compare", "rank"):
            yield f"{name}, {what}", [name, source]


def main():
    attempts = 50_000 if parser(__doc__).parse_args().quick else 1_000_000
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        print(
            f"{attempts:,} attempts with replies of 500 characters; the ratio is to a tenth of them"
        )
        both = zip(
            commands(Path(small), attempts // 10), commands(Path(large), attempts), strict=True
        )
        for (label, command), _ in both:
            tenth, whole = (measure([*ADJUDGE, *command], folder) for folder in (small, large))
            print(
                f"{label:24}{whole.wall:7.1f} s{whole.wall / tenth.wall:6.1f}x"
                f"{whole.cpu:7.1f} s of CPU{whole.cpu / tenth.cpu:6.1f}x"
                f"{whole.megabytes:7.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
