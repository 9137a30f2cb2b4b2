"""Runs one command, bare or under kcheck, and says what it took."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
KCHECK = HERE.parents[1] / "build/bin/kcheck"
Command = Sequence[str | Path]


@dataclass
class Measurement:
    seconds: float  # Of the whole command.
    peak_bytes: int  # Resident in its largest process.
    printed: str
    stats: list[dict[str, Any]] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)

    @property
    def told(self) -> Any:
        """The line of JSON that the application ended with."""
        return json.loads(self.printed.splitlines()[-1])


def host(kernel: Path, rounds: int) -> Command:
    return [HERE.parent / "host.py", f"--rounds={rounds}", kernel]


def bare(
    command: Command, variables: Mapping[str, str] | None = None, statuses: Sequence[int] = (0,)
) -> Measurement:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        environment = {**os.environ, **(variables or {})}
        child = subprocess.Popen(command, stdout=out, stderr=err, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if child.returncode not in statuses:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{err.read()}")
        return Measurement(seconds, usage.ru_maxrss * 1024, out.read())


def checked(
    kcheck: Path, command: Command, *options: str, variables: Mapping[str, str] | None = None
) -> Measurement:
    """Ends the benchmark unless every launch was wholly checked."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "report.json")
        statuses = (0,) if "--strict" in options else (0, 1)  # Real libraries have findings.
        whole: Command = [kcheck, "run", f"--json={saved}", *options, "--", *command]
        run = bare(whole, variables, statuses)
        report = json.loads(saved.read_text())
    if report["unchecked"] or not report["summary"]["launches"]:
        sys.exit(f"{' '.join(map(str, command))} was not wholly checked: {report['unchecked']}")
    run.stats = report.get("stats", [])
    run.findings = report["findings"]
    return run


def shadow_bytes(row: dict[str, Any]) -> int:
    return int(row["bytes"]["cells"] + row["bytes"]["marks"])
