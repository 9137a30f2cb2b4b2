cmake_minimum_required(VERSION 3.20)
project(smooth C)

find_package(OpenCL REQUIRED)
find_package(kcheck REQUIRED)
enable_testing()

add_executable(smooth smooth.c)
target_link_libraries(smooth PRIVATE OpenCL::OpenCL)

# Puts an instrumented smooth.cl where the application looks for it, and links libkcheck.
kcheck_instrument(smooth FILES smooth.cl)
add_test(NAME application COMMAND smooth)
set_tests_properties(application PROPERTIES ENVIRONMENT KCHECK_STOP_ON_ERROR=1)

# Runs the file's own launch lines, with no application.
kcheck_add_test(FILE smooth.cl)
