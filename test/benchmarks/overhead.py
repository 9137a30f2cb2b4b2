#!/usr/bin/python3
"""Times kernels under `kcheck run` as a ratio to the same kernels without it.

Each time is the fastest of 14 rounds in two processes, from enqueue to finish, so it includes the
runtime's work around a launch and leaves out the build. Bare and checked runs take turns.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def seconds(kernel: Path, *prefix: str) -> float:
    command = [*prefix, str(HERE.parent / "host.py"), "--rounds", "7", str(kernel)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0 or "no launch was seen" in done.stderr:
        sys.exit(f"{kernel.name} did not run clean and wholly checked:\n{done.stderr}")
    return float(json.loads(done.stdout.splitlines()[-1])["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=Path, default=sorted(HERE.glob("kernels/*.cl")))
    parser.add_argument("--kcheck", default=str(HERE.parents[1] / "build/bin/kcheck"))
    parser.add_argument("--checks", help="as for kcheck")
    arguments = parser.parse_args()
    checks = [f"--checks={arguments.checks}"] if arguments.checks else []
    under_kcheck = [arguments.kcheck, "run", "--strict", *checks, "--"]

    ratios = []
    for kernel in arguments.kernels:
        turns = [(seconds(kernel), seconds(kernel, *under_kcheck)) for _ in range(2)]
        bare = min(turn[0] for turn in turns)
        ratios.append(min(turn[1] for turn in turns) / bare)
        print(f"{kernel.stem:14}{bare * 1000:9.2f} ms bare{ratios[-1]:8.2f}x", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {max(ratios):.2f}x")


if __name__ == "__main__":
    main()
