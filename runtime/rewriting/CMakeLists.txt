add_library(kcheck_rewriting STATIC
  build_options.cpp builtin_header.cpp disk_cache.cpp driver_environment.cpp probe.cpp
  rewriter.cpp)
target_link_libraries(kcheck_rewriting PUBLIC kcheck_model kcheck_support)
