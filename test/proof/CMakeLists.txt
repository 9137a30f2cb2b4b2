kcheck_unit_test(proof_test SOURCES proof_test.cpp access_ir_test.cpp LIBRARIES kcheck_proof)
