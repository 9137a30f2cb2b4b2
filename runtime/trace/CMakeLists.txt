# The steps of debugged and profiled launches.
add_library(kcheck_trace STATIC recording.cpp stops.cpp trace.cpp value_text.cpp)
target_link_libraries(kcheck_trace PUBLIC kcheck_launch kcheck_report PRIVATE kcheck_support)
