"""What Oclgrind, an interpreter with checks of its own, makes of the same kernels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from batch import Runner
from generate import CORRECT, Case
from steps.uninit import BLIND_SPOT

OCLGRIND = Runner(
    environment={
        "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_UNINITIALIZED": "1",
        "OCLGRIND_MAX_ERRORS": "100000000",
        "OCLGRIND_NUM_THREADS": "1",
    }
)
# It has no check for divisions, and would never come back from an endless loop.
COMPLAINTS = {
    "out-of-bounds": r"Invalid (read|write)|exceeds static array size",
    "null-pointer": r"Invalid (read|write)",
    "misaligned": r"[Uu]naligned|not aligned",
    "data-race": r"data race",
    "barrier-divergence": r"divergence",
    "uninitialized-read": r"[Uu]ninitiali[sz]ed",
}


@dataclass
class Opinion:
    agrees: bool  # With the generator.
    digest: str | None
    complaints: list[str]

    def __str__(self) -> str:
        said = "; ".join(self.complaints[:3]) or ("nothing" if self.digest else "it crashed")
        return f"Oclgrind {'agrees with' if self.agrees else 'differs from'} the generator: {said}"


def complaints_about(case: Case, log: str) -> dict[str, set[int]]:
    found: dict[str, set[int]] = {}
    for first, details in re.findall(r"^(\S.*)\n((?:\t.*\n)+)", log, re.MULTILINE):
        if re.search(rf"Kernel: +{case.name}$", details, re.MULTILINE):
            lines = found.setdefault(re.sub(r" at \w+ memory address.*", "", first), set())
            lines.update(map(int, re.findall(r"At line (\d+)", details)))
    return found


def agrees(case: Case, complaints: dict[str, set[int]]) -> bool:
    if case.kind == CORRECT:
        excused = COMPLAINTS["uninitialized-read"]
        return all(BLIND_SPOT in case.source and re.search(excused, text) for text in complaints)
    # It reports an uninitialised value where that is stored or branched on, not where it is read.
    return any(
        re.search(COMPLAINTS[case.kind], text)
        and (case.kind == "uninitialized-read" or lines & case.marked_lines)
        for text, lines in complaints.items()
    )


def can_judge(case: Case) -> bool:
    if case.kind == "uninitialized-read":
        return BLIND_SPOT not in case.source
    return case.kind == CORRECT or case.kind in COMPLAINTS


def ask_oclgrind(cases: Sequence[Case]) -> dict[str, Opinion]:
    judged = [case for case in cases if can_judge(case)]
    runs, opinions = OCLGRIND.run(judged), {}
    for case in judged:
        run = runs[case.name]
        complaints = complaints_about(case, run.log)
        words = [f"{text} at {sorted(lines)}" for text, lines in complaints.items()]
        verdict = agrees(case, complaints) and bool(run.digest or complaints)
        opinions[case.name] = Opinion(verdict, run.digest, words)
    return opinions
