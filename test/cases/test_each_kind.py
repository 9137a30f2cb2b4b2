"""For the quick tier: the shortest case of each kind of finding."""

from marks import FAULTY
from matrix import Cell, make_test

LONGEST_FIRST = sorted(FAULTY, key=lambda case: -len(case.source))
SHORTEST = {kind: case for case in LONGEST_FIRST for kind in case.expected}

test_case = make_test([(Cell("file", "tuned"), case) for case in SHORTEST.values()])
