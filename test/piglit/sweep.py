#!/usr/bin/python3
"""Runs piglit's OpenCL tests under kcheck, and bare where they do not pass that way.

Fails if kcheck breaks a test that passes bare. Findings are listed, for a person to judge. Results
are appended to a file, and a sweep that is started again goes on from there.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from piglit_suite import BUILT_KCHECK, commands


def run_test(command: list[str], limit: int) -> tuple[str, str]:
    """Piglit's own word for the result, and the end of the output."""
    # timeout ends the whole process group, so that no application outlives kcheck.
    done = subprocess.run(
        ["timeout", "--kill-after=5", str(limit), *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    results = re.findall(r'^PIGLIT: \{"result": "(\w+)"', done.stdout, re.MULTILINE)
    ending = "timeout" if done.returncode == 124 else "crash"
    return results[-1] if results else ending, done.stderr[-2000:]


def judge(command: list[str], kcheck: Path, limit: int) -> dict[str, Any]:
    with tempfile.NamedTemporaryFile("r", suffix=".json") as saved:
        under_kcheck = [str(kcheck), "run", "--json", saved.name, "--"]
        result, output = run_test(under_kcheck + command, limit)
        report = json.loads(Path(saved.name).read_text() or "{}")
    findings = report.get("findings", [])
    errors = [each for each in findings if each["severity"] == "error"]
    details = [f"{each['kind']} in {each['kernel']}: {each['message']}" for each in findings]
    details += [f"unchecked: {each['reason']}" for each in report.get("unchecked", [])]

    if result != "pass" and run_test(command, limit)[0] != "pass":
        return {"verdict": "does not pass bare", "details": []}
    if result != "pass":
        verdict = "fails with an error reported" if errors else "broken"
        return {"verdict": verdict, "details": [result, *details, output]}
    if findings:
        return {"verdict": "passes with findings", "details": details}
    return {"verdict": "passes partly unchecked" if details else "passes", "details": details}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="only tests whose path matches one of these")
    parser.add_argument("--kcheck", type=Path, default=BUILT_KCHECK)
    parser.add_argument("--results", type=Path, default=BUILT_KCHECK.parents[1] / "piglit.jsonl")
    parser.add_argument("--retry", action="store_true", help="repeat all but the clean passes")
    parser.add_argument("--limit", type=int, default=300, help="seconds for one test")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    pattern = "|".join(arguments.patterns)
    tests = {name: command for name, command in commands().items() if re.search(pattern, name)}
    arguments.results.touch()
    earlier = map(json.loads, arguments.results.read_text().splitlines())
    results = {each["test"]: each for each in earlier if each["test"] in tests}
    if arguments.retry:
        settled = ("passes", "does not pass bare")
        results = {name: each for name, each in results.items() if each["verdict"] in settled}

    def sweep(name: str) -> None:
        result = {"test": name, **judge(tests[name], arguments.kcheck, arguments.limit)}
        results[name] = result
        with arguments.results.open("a") as log:
            log.write(json.dumps(result) + "\n")
        progress = f"[{len(results)}/{len(tests)}] {name}: {result['verdict']}"
        print(progress, *result["details"], sep="\n  ", flush=True)

    with ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(sweep, [name for name in tests if name not in results]))
    verdicts = Counter(each["verdict"] for each in results.values())
    print(*(f"{count} {verdict}" for verdict, count in verdicts.most_common()), sep="\n")
    return 1 if verdicts["broken"] or not results else 0


if __name__ == "__main__":
    sys.exit(main())
