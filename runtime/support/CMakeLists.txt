find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_package(ZLIB REQUIRED)

add_library(kcheck_support STATIC
  compression.cpp digest.cpp directive.cpp fields.cpp files.cpp installation.cpp limited_read.cpp
  process.cpp source_text.cpp strings.cpp)
set_source_files_properties(installation.cpp PROPERTIES
  COMPILE_DEFINITIONS KCHECK_VERSION="${PROJECT_VERSION}")
target_link_libraries(kcheck_support PUBLIC fmt::fmt
  PRIVATE ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS} ZLIB::ZLIB)
