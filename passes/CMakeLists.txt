find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_library(KCHECK_CLANG_LIBRARY clang-cpp REQUIRED HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)

# The device library travels inside the rewriter.
file(GLOB device_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/device/*.cl
     ${PROJECT_SOURCE_DIR}/runtime/device/*.h)
set(entries "")
foreach(path IN LISTS device_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"opencl(${text})opencl\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
file(CONFIGURE OUTPUT device_files.inc CONTENT "@entries@" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kcheck-rewrite ${sources})
set_target_properties(kcheck-rewrite PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/kcheck)
target_include_directories(kcheck-rewrite SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(kcheck-rewrite PRIVATE
  KCHECK_CLANG_HEADERS="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include")
# Clang's own parse is most of a rewrite, so this code is worth more quickly built than tuned.
target_compile_options(kcheck-rewrite PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(kcheck-rewrite PRIVATE opencl/frontend/clang_ast.h)
target_link_libraries(kcheck-rewrite PRIVATE kcheck_decode ${KCHECK_CLANG_LIBRARY} LLVM)
# GCC 12 sees a null `this` in RecursiveASTVisitor, on a path that only C++ sources take.
set_source_files_properties(opencl/instrument/lower/spelling.cpp PROPERTIES COMPILE_OPTIONS -Wno-nonnull)
