kcheck_unit_test(proof_test SOURCES proof_test.cpp sketches_test.cpp LIBRARIES kcheck_proof)
