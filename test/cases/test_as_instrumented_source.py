from matrix import make_test, pairs_on

test_case = make_test(pairs_on("instrumented"))
