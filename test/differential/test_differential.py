"""A short run of the differential tester, and proof that it can tell right from wrong."""

import json
from pathlib import Path

import pytest
from batch import Run
from generate import KINDS, Case, generate
from judge import Verdict, judge, judge_proofs
from provable import generate_provable
from second_opinion import ask_oclgrind

TESTER = Path(__file__).with_name("run.py")


def run_tester(kcheck, *options):
    done = kcheck.bare([TESTER, "--jobs=1", "--out=.", "--kcheck", kcheck.path, *options])
    lines = (kcheck.folder / "results.jsonl").read_text().splitlines()
    return done, [json.loads(line)["verdict"] for line in lines]


def test_kcheck_gets_generated_kernels_right(kcheck):
    done, verdicts = run_tester(kcheck, "--count=25")
    assert done.status == 0 and len(verdicts) == 25, done.stdout + done.stderr


def test_proofs_settle_correct_kernels_and_hide_no_fault(kcheck):
    options = ["--provable", "--compare-proofs", "--count=25"]
    done = kcheck.bare([TESTER, "--jobs=1", "--out=.", "--kcheck", kcheck.path, *options])
    assert done.status == 0, done.stdout + done.stderr
    assert "Correct kernels wholly proven: 10 of 10" in done.stdout


def test_a_miss_is_saved_as_a_case_and_tried_again_until_it_passes(kcheck):
    options = ["--count=1", "--kinds=data-race", "--resume"]
    kcheck.environment["KCHECK_CHECKS"] = "bounds"
    done, verdicts = run_tester(kcheck, *options)
    assert (done.status, verdicts) == (1, ["missed"]) and "Oclgrind agrees with" in done.stdout
    del kcheck.environment["KCHECK_CHECKS"]
    assert "data-race" in kcheck("--json", "report.json", "k1_0.cl").kinds
    for _ in range(2):
        done, verdicts = run_tester(kcheck, *options)
        assert (done.status, verdicts) == (0, ["missed", "right"])


@pytest.mark.parametrize(("make", "count"), [(generate, 150), (generate_provable, 55)])
def test_oclgrind_agrees_with_the_generator(make, count):
    opinions = ask_oclgrind([make(1, index, KINDS) for index in range(count)])
    assert len(opinions) > count * 2 / 3
    assert {name: str(each) for name, each in opinions.items() if not each.agrees} == {}


def finding(kind, *lines, severity="error"):
    places = [{"line": line} for line in lines]
    return {"kind": kind, "severity": severity, "message": "", "locations": places}


RACE = Case("k", "data-race", "// expect: data-race\n\n// expect: data-race\n")
CLEAN = Case("k", "correct", "")
WARNING = finding("uninitialized-read", 2, severity="warning")


@pytest.mark.parametrize(
    ("case", "checked", "verdict"),
    [
        (RACE, Run("a", findings=[finding("data-race", 1, 3), WARNING]), Verdict.RIGHT),
        (RACE, Run("a", findings=[finding("data-race", 1, 2)]), Verdict.MISSED),
        (RACE, Run("a", findings=[finding("possible-race", 1, 3)]), Verdict.MISSED),
        (
            RACE,
            Run("a", findings=[finding("data-race", 1, 3), finding("loop-cap", 1)]),
            Verdict.FALSE_ALARM,
        ),
        (CLEAN, Run("a", findings=[WARNING]), Verdict.FALSE_ALARM),
        (CLEAN, Run("b"), Verdict.CHANGED),
        (CLEAN, Run("a", unchecked=[{"reason": ""}]), Verdict.UNCHECKED),
        (CLEAN, Run(), Verdict.CRASHED),
    ],
)
def test_verdicts(case, checked, verdict):
    assert judge(case, checked, Run("a") if case is CLEAN else None).verdict == verdict


STRAY = Case("k", "out-of-bounds", "// expect: out-of-bounds\n")
FOUND = [finding("out-of-bounds", 1)]
PLAIN = {"instrumented"}


@pytest.mark.parametrize(
    ("off", "verdict"),
    [
        (Run("a", findings=FOUND, forms=PLAIN), Verdict.RIGHT),
        (Run("b", findings=FOUND, forms=PLAIN), Verdict.PROOFS_DIFFER),
        (Run("a", findings=[*FOUND, WARNING], forms=PLAIN), Verdict.PROOFS_DIFFER),
        (Run("a", findings=FOUND, forms={"variant"}), Verdict.PROOFS_DIFFER),
        (Run("a", forms=PLAIN), Verdict.MISSED),
    ],
)
def test_verdicts_without_proofs(off, verdict):
    assert judge_proofs(STRAY, Run("a", findings=FOUND), off, None).verdict == verdict
