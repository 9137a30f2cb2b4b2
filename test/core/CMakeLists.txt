kcheck_unit_test(core_test SOURCES pipeline_test.cpp LIBRARIES kcheck_core)
