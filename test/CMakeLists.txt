find_package(GTest REQUIRED)
include(GoogleTest)

# kcheck_unit_test(NAME SOURCES a.cpp... LIBRARIES target...)
function(kcheck_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES} GTest::gmock_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 300)
endfunction()

# Each folder with a CMakeLists.txt holds the unit tests of one part.
file(GLOB unit_test_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS unit_test_lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

set(KCHECK_LLVM_ROOT /usr/lib/llvm-19 CACHE PATH "Where the tests find lit, FileCheck and Clang")
set(KCHECK_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, NumPy and PyOpenCL")

add_test(NAME rewrite
         COMMAND ${KCHECK_PYTHON} ${KCHECK_LLVM_ROOT}/build/utils/lit/lit.py --succinct --verbose
                 --param build=${PROJECT_BINARY_DIR} --param llvm=${KCHECK_LLVM_ROOT}
                 ${CMAKE_CURRENT_SOURCE_DIR}/rewrite)
add_test(NAME structure COMMAND ${KCHECK_PYTHON} ${PROJECT_SOURCE_DIR}/.ci/structure.py)

# One test for each test/*/test_*.py, so that ctest can run them side by side.
file(GLOB python_tests CONFIGURE_DEPENDS */test_*.py)
foreach(script IN LISTS python_tests)
  cmake_path(RELATIVE_PATH script OUTPUT_VARIABLE name)
  add_test(NAME ${name} COMMAND ${KCHECK_PYTHON} -m pytest -q ${script})
  set_tests_properties(${name} PROPERTIES LABELS end-to-end
                       ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()

# `test/run --quick` runs these and the unit tests. Between them they use every check, an
# application, watches, the debugger, the profiler and the page. Keep them to about a minute.
set_property(TEST rewrite structure cases/test_each_kind.py command/test_run_command.py
                  debug/test_prompt.py findings/test_bounds.py findings/test_without_launch.py
                  formats/test_recordings.py manual/test_manual.py
             APPEND PROPERTY LABELS quick)
