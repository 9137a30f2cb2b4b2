kcheck_unit_test(report_test SOURCES journal_test.cpp report_test.cpp LIBRARIES kcheck_common)
