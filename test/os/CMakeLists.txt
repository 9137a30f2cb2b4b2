kcheck_unit_test(os_test SOURCES os_test.cpp LIBRARIES kcheck_common)
