# What the rewriter and the runtime say to each other.
add_library(kcheck_model STATIC encoding.cpp manifest.cpp)
target_link_libraries(kcheck_model PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
