find_package(ZLIB REQUIRED)

# A stored checked source fits only a runtime that agrees with its rewriter on all of these.
file(GLOB shared_definitions CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/runtime/device/* ${PROJECT_SOURCE_DIR}/runtime/model/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_definitions})
set(stamp "")
foreach(path IN LISTS shared_definitions)
  file(SHA256 ${path} digest)
  string(SHA256 stamp "${stamp}${digest}")
endforeach()

add_library(kcheck_instrumented STATIC instrumented.cpp options.cpp)
target_link_libraries(kcheck_instrumented PUBLIC kcheck_model PRIVATE kcheck_support ZLIB::ZLIB)
set_source_files_properties(instrumented.cpp PROPERTIES
  COMPILE_DEFINITIONS KCHECK_STAMP="${PROJECT_VERSION}-${stamp}")
