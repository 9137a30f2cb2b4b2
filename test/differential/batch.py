"""Runs many kernels in one process, since starting a driver costs more than a kernel does."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from generate import LOOP_CAP, Case

BATCH_HOST = Path(__file__).resolve().parents[1] / "batch_host.py"
KERNELS_PER_PROGRAM = 25


@dataclass
class Run:
    """What became of one kernel."""

    digest: str | None = None  # Of its buffers, unless the process ended first.
    log: str = ""  # Standard error of the process.
    findings: list[dict[str, Any]] = field(default_factory=list)
    unchecked: list[dict[str, Any]] = field(default_factory=list)
    forms: set[str] = field(default_factory=set)  # In which it ran, as --stats names them.


def write_programs(cases: Sequence[Case], folder: Path, per_program: int) -> list[Path]:
    paths = []
    for first in range(0, len(cases), per_program):
        paths.append(folder / f"{first}.cl")
        texts = (f'#line 1 "{c.name}.cl"\n{c.unmarked}' for c in cases[first:][:per_program])
        paths[-1].write_text("".join(texts))
    return paths


@dataclass
class Runner:
    kcheck: Path | None = None  # None runs kernels bare.
    environment: Mapping[str, str] = field(default_factory=dict)

    def run(self, cases: Sequence[Case], per_program: int = KERNELS_PER_PROGRAM) -> dict[str, Run]:
        """Goes on after a crash, and tries singly the kernels of a program that failed whole."""
        runs: dict[str, Run] = {}
        while left := [case for case in cases if case.name not in runs]:
            with tempfile.TemporaryDirectory() as folder:
                made, log = self.attempt(left, Path(folder), per_program)
            if not made:
                made = self.run(left[:per_program], 1) if per_program > 1 else {}
            runs |= made or {left[0].name: Run(log=log)}
        if per_program > 1:
            scopes = {name: [gap["scope"] for gap in run.unchecked] for name, run in runs.items()}
            runs |= self.run([case for case in cases if "launch" in scopes[case.name]], 1)
        return runs

    def attempt(
        self, cases: Sequence[Case], folder: Path, per_program: int
    ) -> tuple[dict[str, Run], str]:
        saved = folder / "report.json"
        command: list[str | Path] = [sys.executable, BATCH_HOST]
        if self.kcheck:
            options = [f"--loop-cap={LOOP_CAP}", "--stats", f"--json={saved}"]
            command[:0] = [self.kcheck, "run", *options, "--"]
        done = subprocess.run(
            [*command, *write_programs(cases, folder, per_program)],
            env={
                "OCL_ICD_VENDORS": "pocl.icd",
                **os.environ,
                "KCHECK_TEST_OVERDUE": "0.5",
                "PYOPENCL_NO_CACHE": "1",
                "XDG_CACHE_HOME": str(folder),
                **self.environment,
            },
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        if not events:
            raise SystemExit(f"the host program did not start:\n{done.stderr}")
        log = f"{done.stderr}exit status {done.returncode}"
        runs = {e["kernel"]: Run(e["digest"], log) for e in events if e["kernel"]}
        if self.kcheck:
            report = json.loads(saved.read_text())
            for name, run in runs.items():
                run.findings = [each for each in report["findings"] if each["kernel"] == name]
                run.unchecked = [each for each in report["unchecked"] if each["kernel"] == name]
                run.forms = {e["form"] for e in report.get("stats", []) if e["kernel"] == name}
        return runs, log
