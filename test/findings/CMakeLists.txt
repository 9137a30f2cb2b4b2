kcheck_unit_test(findings_test SOURCES decode_test.cpp printf_test.cpp
                 LIBRARIES kcheck_decode)
