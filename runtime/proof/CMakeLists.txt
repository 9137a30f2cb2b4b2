add_library(kcheck_proof STATIC
  affine.cpp case.cpp footprints.cpp interpreter.cpp ledger.cpp loops.cpp narrowing.cpp proof.cpp
  state.cpp)
target_link_libraries(kcheck_proof PUBLIC kcheck_model)
