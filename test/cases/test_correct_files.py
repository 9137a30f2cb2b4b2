import pytest
from marks import CORRECT


@pytest.mark.parametrize("case", CORRECT, ids=str)
def test_nothing_is_found_or_left_unchecked(kcheck, case):
    case.verify(kcheck.check(case.source))
