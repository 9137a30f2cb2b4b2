"""Oclgrind interprets a kernel and checks each access, so it can tell whether one slips through."""

import pytest
from conftest import HOST
from marks import FAULTY

BEYOND_OCLGRIND = {
    "compiler-builtins.bug",  # Its compiler aborts on `__atomic_store_n`.
    "oob-million-and-one.bug",  # It is too large to interpret.
    "version-2-named-spaces.bug",  # It casts a variable's address to the generic space.
}
STRAYING = [
    case
    for case in FAULTY
    if case.expected.keys() & {"out-of-bounds", "null-pointer"} and case.name not in BEYOND_OCLGRIND
]


@pytest.fixture
def oclgrind_log(kcheck):
    driver = kcheck.folder / "oclgrind.icd"
    driver.write_text("/usr/lib/oclgrind/liboclgrind-rt-icd.so\n")
    log = kcheck.folder / "oclgrind.log"
    kcheck.environment |= {"OCL_ICD_VENDORS": str(driver), "OCLGRIND_LOG": str(log)}
    return log


def test_oclgrind_sees_the_original_stray(kcheck, oclgrind_log):
    (case,) = (case for case in STRAYING if case.name == "oob-negative-index.bug")
    kcheck.bare([HOST, kcheck.write(case.source)])
    assert "Invalid read" in oclgrind_log.read_text()


@pytest.mark.parametrize("case", STRAYING, ids=str)
def test_rewritten_kernel_makes_no_invalid_access(kcheck, oclgrind_log, case):
    case.verify(kcheck.run([HOST, kcheck.write(case.source)], "--loop-cap", "10000"))
    assert oclgrind_log.read_text() == ""
