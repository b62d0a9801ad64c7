"""Runs every benchmark in this folder, one after another. Use an otherwise idle machine."""

import os
import subprocess
import sys
from pathlib import Path

from harness import parser


def main():
    options = parser(__doc__).parse_args()
    peers = {"ADJUDGE_PEERS_PYTHON": options.peers} if options.peers else {}
    failed = []
    for script in sorted(Path(__file__).parent.glob("*.py")):
        if script.stem not in ("harness", "run_all"):
            print(f"\n== {script.name} ==", flush=True)
            command = [sys.executable, script, *["--quick"] * options.quick]
            if subprocess.run(command, env=os.environ | peers).returncode:
                failed.append(script.name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
