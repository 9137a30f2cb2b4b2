import json

import pytest
from conftest import HOST
from marks import CORRECT, FAULTY

ONE_OF_EACH_KIND = list({min(case.expected): case for case in FAULTY}.values())


@pytest.mark.parametrize("case", CORRECT, ids=str)
def test_correct_kernel_computes_what_it_does_bare(kcheck, case):
    command = [HOST, kcheck.write(case.source)]
    checked = kcheck.run(command, "--no-proofs")  # Else most would run as they were written.
    case.verify(checked)
    bare = kcheck.bare(["oclgrind", *command] if "bare: oclgrind" in case.source else command)
    assert bare.status == 0, bare.stderr
    *checked_prints, checked_result = checked.stdout.splitlines()
    *bare_prints, bare_result = bare.stdout.splitlines()
    assert json.loads(checked_result)["buffers"] == json.loads(bare_result)["buffers"]
    assert checked_prints == bare_prints


@pytest.mark.parametrize("case", ONE_OF_EACH_KIND, ids=str)
def test_application_outlives_a_fault(kcheck, case):
    kcheck.environment |= case.environment
    outcome = kcheck.run([HOST, kcheck.write(case.source)])
    case.verify(outcome)
    assert ('"buffers"' in outcome.stdout) == ("loop-cap" not in case.expected)
