from matrix import cells_and_cases, verify


@cells_and_cases("instrumented")
def test_case(kcheck, cell, case, runtime_only):
    verify(kcheck, cell, case, runtime_only)
