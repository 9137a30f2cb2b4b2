#!/usr/bin/python3
"""Runs clang-tidy on the named C++ sources, but not on input that has passed before.

Nearly all of its time goes on headers, so sources with the same flags are read together.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kcheck-lint" / "passed"
TIDY = "clang-tidy-19"
MOST_IN_A_BATCH = 16

Flags = tuple[str, ...]


def parsing_flags(command: str) -> Flags:
    """Leaves out the rest, such as GCC's precompiled headers, which Clang cannot read."""
    words = shlex.split(command)
    return tuple(
        word
        for before, word in zip(words, words[1:], strict=False)
        if word.startswith(("-D", "-I", "-std=")) or "-isystem" in (before, word)
    )


def stamp_of(source: Path, flags: Flags, setup: bytes) -> Path:
    # With comments and macro definitions, since checks read those too.
    preprocess = ["clang-19", "-E", "-P", "-C", "-dD", *flags, str(source)]
    text = subprocess.run(preprocess, stdout=subprocess.PIPE, check=True).stdout
    return PASSED / hashlib.sha256(setup + text).hexdigest()


def included(sources: list[Path]) -> list[str]:
    return [word for source in sources for word in ("-include", str(source))]


def clashing(sources: list[Path], flags: Flags) -> list[Path]:
    """Some that cannot be read with the rest, as when two have a private name in common."""
    if len(sources) == 1:
        return []
    command = ["clang-19", "-fsyntax-only", "-w", "-ferror-limit=0", *flags]
    done = subprocess.run(
        [*command, *included(sources[:-1]), sources[-1]], capture_output=True, text=True
    )
    if done.returncode == 0:
        return []
    named = set(re.findall(r"^(\S+):\d+:\d+: error", done.stderr, re.MULTILINE))
    return [each for each in sources[1:] if str(each) in named] or sources[len(sources) // 2 :]


def passing(sources: list[Path], flags: Flags) -> list[Path]:
    later: list[Path] = []
    while clashes := clashing(sources, flags):
        sources, later = [each for each in sources if each not in clashes], later + clashes
    command = [TIDY, "--quiet", "--checks=-bugprone-suspicious-include", str(sources[-1]), "--"]
    done = subprocess.run(
        [*command, *flags, *included(sources[:-1])], capture_output=True, text=True
    )
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return (sources if done.returncode == 0 else []) + (passing(later, flags) if later else [])


def main() -> int:
    database = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): parsing_flags(entry["command"]) for entry in database}
    sources = list({Path(name).resolve() for name in sys.argv[1:] if name.endswith(".cpp")})
    if unknown := [str(source) for source in sources if source not in flags]:
        sys.exit(f"not part of the build: {', '.join(unknown)}")

    kind = {source: (flags[source], (source.parent / ".clang-tidy").exists()) for source in sources}
    setup = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = pool.map(lambda source: stamp_of(source, flags[source], setup), sources)
        stamps = dict(zip(sources, found, strict=True))
        batches: list[list[Path]] = []
        for source in sorted(sources, key=lambda source: (kind[source], source)):
            if stamps[source].exists():
                continue
            last = batches[-1] if batches else []
            if not last or kind[last[0]] != kind[source] or len(last) == MOST_IN_A_BATCH:
                batches.append([])
            batches[-1].append(source)
        for passed in pool.map(lambda batch: passing(batch, flags[batch[0]]), batches):
            for source in passed:
                stamps[source].touch()
    passes = sum(stamp.exists() for stamp in stamps.values())
    print(f"clang-tidy: {passes} of {len(sources)} sources pass")
    return 0 if passes == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
