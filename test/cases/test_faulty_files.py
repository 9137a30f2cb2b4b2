import pytest
from marks import FAULTY


@pytest.mark.parametrize("case", FAULTY, ids=str)
def test_fault_is_found_where_marked(kcheck, case):
    kcheck.environment |= case.environment
    case.verify(kcheck.check(case.source))
