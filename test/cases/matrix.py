"""Every case, in every form that kcheck generates, by every route that leads to a device.

The whole matrix takes too long for each change. So a few cells run every case, and each of the
others runs a share of them, unless TEST_WHOLE_MATRIX is set.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import HOST, Kcheck, Outcome
from marks import ALL, CORRECT, Case

# See docs/testing.md.
FORMS = {
    "quick": {"KCHECK_NO_PROOFS": "1", "KCHECK_TEST_HEAVY": "0"},
    "tuned": {"KCHECK_NO_PROOFS": "1", "KCHECK_TEST_HEAVY": "1"},
    "large": {"KCHECK_NO_PROOFS": "1", "KCHECK_TEST_HEAVY": "1"},
    "proven": {"KCHECK_TEST_HEAVY": "1"},
}
LARGE = "// kcheck-options: -DKCHECK_TEST_LARGE\n"


@dataclass(frozen=True)
class Cell:
    route: str
    form: str

    def __str__(self) -> str:
        return f"{self.route}-{self.form}"

    def run(self, kcheck: Kcheck, source: str, runtime_only: Path) -> Outcome:
        kcheck.environment |= FORMS[self.form]
        path = kcheck.write(source + (LARGE if self.form == "large" else ""))
        if self.route == "file":
            return kcheck("--json=report.json", "--stats", path)
        command: list[str | Path] = [HOST, path]
        if self.route == "instrumented":
            # What the compiler has, such as a generic address space, only the device can tell.
            device = ["--device=portable"] if re.search("__has_|-cl-std=", source) else []
            assert kcheck("instrument", *device, path, "-o", "stored.cl").status in (0, 1)
            command += ["--program", "stored.cl"]
            # Without the rewriter, the layer cannot fall back on the original source.
            command[:0] = ["env", f"OPENCL_LAYERS={runtime_only}/lib/libkcheck.so.0"]
        return kcheck.run(command, "--stats", "--exclude-kernel=measure_type")


# A file is launched once, so it is never built in the quick form.
CELLS = [
    *(Cell("file", form) for form in FORMS if form != "quick"),
    *(Cell(route, form) for route in ("application", "instrumented") for form in FORMS),
]
WHOLE = {Cell("file", "tuned"): ALL, Cell("application", "quick"): CORRECT}
SHARED = [cell for cell in CELLS if cell != Cell("file", "tuned")]


def runs_by_default(cell: Cell, index: int) -> bool:
    return ALL[index] in WHOLE.get(cell, []) or SHARED[index % len(SHARED)] == cell


def cells_and_cases(route: str) -> pytest.MarkDecorator:
    pairs = [
        (cell, case)
        for cell in CELLS
        for index, case in enumerate(ALL)
        if cell.route == route
        and ("TEST_WHOLE_MATRIX" in os.environ or runs_by_default(cell, index))
    ]
    return pytest.mark.parametrize(("cell", "case"), pairs, ids=str)


def verify(kcheck: Kcheck, cell: Cell, case: Case, runtime_only: Path) -> None:
    kcheck.environment |= case.environment
    checked = cell.run(kcheck, case.source, runtime_only)
    case.verify(checked)
    if cell.route == "file":
        return
    # An application outlives every fault but a cut, which fails its commands.
    assert ('"buffers"' in checked.stdout) == ("loop-cap" not in case.expected), checked.stderr
    if case.expected:
        return
    command: list[str | Path] = [HOST, "kernel.cl"]
    bare = kcheck.bare(["oclgrind", *command] if "bare: oclgrind" in case.source else command)
    assert bare.status == 0, bare.stderr
    *checked_prints, checked_result = checked.stdout.splitlines()
    *bare_prints, bare_result = bare.stdout.splitlines()
    assert json.loads(checked_result)["buffers"] == json.loads(bare_result)["buffers"]
    assert checked_prints == bare_prints
