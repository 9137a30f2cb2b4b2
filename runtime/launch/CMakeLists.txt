add_library(kcheck_launch STATIC plan.cpp)
target_link_libraries(kcheck_launch PUBLIC kcheck_model)
