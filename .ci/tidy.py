#!/usr/bin/python3
"""Runs clang-tidy on the named C++ sources, but not on input that has passed before."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kcheck-lint" / "passed"
TIDY = "clang-tidy-19"


def parsing_flags(command: str) -> list[str]:
    """Leaves out the rest, such as GCC's precompiled headers, which Clang cannot read."""
    words = shlex.split(command)
    return [
        word
        for before, word in zip(words, words[1:], strict=False)
        if word.startswith(("-D", "-I", "-std=")) or "-isystem" in (before, word)
    ]


def passes(source: Path, flags: list[str], setup: bytes) -> bool:
    # With comments and macro definitions, since checks read those too.
    preprocess = ["clang-19", "-E", "-P", "-C", "-dD", *flags, str(source)]
    text = subprocess.run(preprocess, stdout=subprocess.PIPE, check=True).stdout
    stamp = PASSED / hashlib.sha256(setup + text).hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run([TIDY, "--quiet", source, "--", *flags], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    database = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): parsing_flags(entry["command"]) for entry in database}
    sources = [Path(name).resolve() for name in sys.argv[1:] if name.endswith(".cpp")]
    if unknown := [str(source) for source in sources if source not in flags]:
        sys.exit(f"not part of the build: {', '.join(unknown)}")

    setup = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, flags[source], setup), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} sources pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
