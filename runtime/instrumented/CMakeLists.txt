find_package(ZLIB REQUIRED)

add_library(kcheck_instrumented STATIC instrumented.cpp options.cpp)
target_link_libraries(kcheck_instrumented PUBLIC kcheck_model PRIVATE kcheck_support ZLIB::ZLIB)
