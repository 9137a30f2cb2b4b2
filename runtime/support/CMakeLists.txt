add_library(kcheck_support STATIC files.cpp installation.cpp process.cpp strings.cpp)
target_link_libraries(kcheck_support PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})
