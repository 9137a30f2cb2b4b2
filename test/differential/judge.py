"""Decides whether kcheck got a kernel right."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from random import Random

from batch import Run, Runner
from generate import CORRECT, Case
from second_opinion import Opinion, ask_oclgrind

# After other faults, what a kernel computes depends on the schedule or on stale memory.
REPEATABLE = {CORRECT, "out-of-bounds", "null-pointer", "misaligned", "division-by-zero"}


class Verdict(StrEnum):
    RIGHT = "right"
    DRIVER_WRONG = "driver wrong"  # It miscompiles the kernel even without kcheck.
    MISSED = "missed"
    FALSE_ALARM = "false alarm"
    CHANGED = "changed"
    PROOFS_DIFFER = "proofs differ"
    UNCHECKED = "unchecked"
    CRASHED = "crashed"

    @property
    def is_failure(self) -> bool:
        return self not in (Verdict.RIGHT, Verdict.DRIVER_WRONG)


@dataclass
class Result:
    case: Case
    verdict: Verdict
    reason: str = ""
    opinion: Opinion | None = None
    forms: set[str] = field(default_factory=set)


def judge(case: Case, checked: Run, bare: Run | None) -> Result:
    if checked.digest is None:
        return Result(case, Verdict.CRASHED, " | ".join(checked.log.splitlines()[-4:]))
    if checked.unchecked:
        return Result(case, Verdict.UNCHECKED, checked.unchecked[0]["reason"])
    marked, found, stray = case.marked_lines, False, []
    for finding in checked.findings:
        lines = [at["line"] for at in finding["locations"]]
        is_planted = finding["kind"] == case.kind and not marked.isdisjoint(lines)
        needed = 2 if case.kind == "data-race" else 1
        found |= is_planted and len(lines) >= needed and marked.issuperset(lines[:needed])
        # One fault can bring warnings with it, as a race does an uninitialised read.
        if not is_planted and (case.kind == CORRECT or finding["severity"] == "error"):
            stray.append(f"{finding['kind']} at {lines}: {finding['message']}")
    if case.kind != CORRECT and not found:
        seen = [(f["kind"], [at["line"] for at in f["locations"]]) for f in checked.findings]
        return Result(case, Verdict.MISSED, f"{case.kind} at {sorted(marked)}; reported {seen}")
    if stray:
        return Result(case, Verdict.FALSE_ALARM, "; ".join(stray))
    if bare and bare.digest != checked.digest:
        return Result(case, Verdict.CHANGED, "the buffers differ from a bare run's")
    return Result(case, Verdict.RIGHT)


def findings_to_compare(case: Case, run: Run) -> set[tuple[str, int | None]]:
    """Which access of a race comes second, and what else it brings, depends on the schedule."""
    if case.kind == "data-race":
        return {(f["kind"], None) for f in run.findings if f["severity"] == "error"}
    return {(f["kind"], f["locations"][0]["line"]) for f in run.findings}


def judge_proofs(case: Case, on: Run, off: Run, bare: Run | None) -> Result:
    """For a kernel that is right with proofs on."""
    result = judge(case, off, bare)
    if result.verdict != Verdict.RIGHT:
        return Result(case, result.verdict, f"with --no-proofs, {result.reason}")
    if off.forms != {"instrumented"}:
        return Result(case, Verdict.PROOFS_DIFFER, f"with --no-proofs it ran {sorted(off.forms)}")
    found = [sorted(findings_to_compare(case, run)) for run in (on, off)]
    if found[0] != found[1]:
        return Result(case, Verdict.PROOFS_DIFFER, f"{found[0]} with proofs, {found[1]} without")
    if case.kind in REPEATABLE and on.digest != off.digest:
        return Result(case, Verdict.PROOFS_DIFFER, "the buffers differ without proofs")
    return result


def examine(
    cases: Sequence[Case], kcheck: Path, oclgrind_share: float, compares_proofs: bool
) -> list[Result]:
    checked = Runner(kcheck).run(cases)
    bare = Runner().run([case for case in cases if case.kind == CORRECT])
    results = [judge(case, checked[case.name], bare.get(case.name)) for case in cases]
    if compares_proofs:
        plain = Runner(kcheck, {"KCHECK_NO_PROOFS": "1"}).run(cases)
        results = [
            judge_proofs(case, checked[case.name], plain[case.name], bare.get(case.name))
            if result.verdict == Verdict.RIGHT
            else result
            for case, result in zip(cases, results, strict=True)
        ]
    opinions = ask_oclgrind(
        [
            each.case
            for each in results
            if each.verdict.is_failure or Random(each.case.name).random() < oclgrind_share
        ]
    )
    for result in results:
        name = result.case.name
        result.forms = checked[name].forms
        result.opinion = opinion = opinions.get(name)
        if not (name in bare and opinion and opinion.digest) or bare[name].digest == opinion.digest:
            continue
        if result.verdict in (Verdict.RIGHT, Verdict.CHANGED, Verdict.CRASHED):
            result.verdict = Verdict.DRIVER_WRONG
            is_right = checked[name].digest == opinion.digest
            result.reason = (
                f"a bare run {'differs from Oclgrind' if bare[name].digest else 'crashes'}, "
                f"and a checked one {'is right' if is_right else 'is wrong too'}"
            )
    return results
