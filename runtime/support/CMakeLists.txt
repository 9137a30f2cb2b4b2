find_library(XXHASH_LIBRARY xxhash REQUIRED)

add_library(kcheck_support STATIC digest.cpp files.cpp installation.cpp process.cpp strings.cpp)
target_link_libraries(kcheck_support PUBLIC fmt::fmt PRIVATE ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
