"""The overlap scan beside reading and splitting the same text, and its memory at two sizes.

    python benchmarks/overlap_scan.py [--quick]

GSM8K items are planted, disguised, among GSM8K's own words, so near misses are frequent.
"""

import gzip
import json
import random
import re
import sys
import tempfile
from pathlib import Path

from harness import ADJUDGE, DATA, measure, parser

from adjudge.suites.loading import load_suite

PLANTED = 200
READ_AND_SPLIT = """
import gzip, sys
with (gzip.open if sys.argv[1].endswith(".gz") else open)(sys.argv[1], "rt", encoding="utf-8") as f:
    print(sum(len(line.split()) for line in f))
"""


def main():
    megabytes = 1 if parser(__doc__).parse_args().quick else 50
    items = load_suite("gsm8k", data=DATA / "gsm8k").items
    with tempfile.TemporaryDirectory() as folder:
        for name in ("corpus.txt", "corpus.jsonl", "corpus.jsonl.gz"):
            peaks = []
            for size in (megabytes, 10 * megabytes):
                path = Path(folder, name)
                planted = write_corpus(path, items, size)
                peaks.append(compare(path, planted, size))
                path.unlink()
            print(f"{name}: ten times the corpus takes {peaks[1] / peaks[0]:.2f}x the memory\n")


def compare(path, planted, size):
    """Whole commands, start-up and workers included. Returns the largest process's memory."""
    suite = ["--suite", "gsm8k", "--data", DATA / "gsm8k"]
    scan = measure([*ADJUDGE, "contamination", *suite, "--corpus", path, "--json"])
    floor = measure([sys.executable, "-c", READ_AND_SPLIT, path])
    found = {match["item"] for match in json.loads(scan.output)["overlap"]["matched"]}
    if found != planted:
        sys.exit(f"missed {sorted(planted - found)}, and wrongly found {sorted(found - planted)}")
    print(
        f"{path.name}, {size} MB: found {len(found)} of {len(planted)} and no other; "
        f"{size / scan.cpu:.0f} MB a CPU second against {size / floor.cpu:.0f} to read and split; "
        f"{scan.cpu / floor.cpu:.2f}x its CPU time and {scan.wall / floor.wall:.2f}x its wall time;"
        f" peak {scan.megabytes:.0f} MB"
    )
    return scan.megabytes


def write_corpus(path, items, megabytes):
    chance = random.Random(0)
    words = " ".join(item.input for item in items).split()
    planted = chance.sample(items, PLANTED)

    def record(text):
        return ((json.dumps({"text": text}) if ".jsonl" in path.name else text) + "\n").encode()

    filler = [record(" ".join(chance.choices(words, k=200))) for _ in range(4000)]
    between = megabytes * 10**6 * len(filler) // sum(map(len, filler)) // PLANTED
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        for item in planted:
            file.write(b"".join(chance.choices(filler, k=between)))
            file.write(record(re.sub(r"\W", " , ", item.input.upper())))
    return {item.id for item in planted}


if __name__ == "__main__":
    main()
