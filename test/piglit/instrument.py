#!/usr/bin/python3
"""Rewrites each of piglit's kernel files that Clang accepts, and compiles what comes out."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from piglit_suite import BUILT_KCHECK, EXECUTE, programs, source_and_options

CLANG = ["clang-19", "-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-fsyntax-only", "-w"]


def complaint(*command: str | Path) -> str | None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    return f"exit status {done.returncode}\n{done.stderr}" if done.returncode != 0 else None


def try_file(kcheck: Path, test: Path, rewritten: Path) -> tuple[str, str | None]:
    """The file's fate, and what went wrong if anything did."""
    source, options = source_and_options(test)
    if why := complaint(kcheck, "instrument", source, "-o", rewritten, *options):
        fate = "not rewritten"
    else:
        why = complaint(*CLANG, *(each for each in options if each.startswith("-cl-")), rewritten)
        fate = "rewritten wrongly" if why else "rewritten"
    return (
        ("refused by Clang", None) if why and complaint(*CLANG, *options, source) else (fate, why)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", type=Path, default=programs(EXECUTE))
    parser.add_argument("--kcheck", type=Path, default=BUILT_KCHECK)
    arguments = parser.parse_args()

    fates: Counter[str] = Counter()
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for test in arguments.tests:
            fate, why = try_file(arguments.kcheck, test, Path(folder) / "rewritten.cl")
            fates[fate] += 1
            if why:
                failed = True
                print(f"{test}: {fate}:", *why.splitlines()[:8], sep="\n  ", flush=True)
    print(", ".join(f"{count} {fate}" for fate, count in fates.most_common()))
    return 1 if failed or not fates["rewritten"] else 0


if __name__ == "__main__":
    sys.exit(main())
