kcheck_unit_test(recording_test SOURCES recording_test.cpp request_test.cpp
                 LIBRARIES kcheck_observers nlohmann_json::nlohmann_json)
target_compile_definitions(recording_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}")
