find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_library(KCHECK_CLANG_LIBRARY clang-cpp REQUIRED HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)

# The device library travels inside the rewriter, in the order that it is printed.
set(library_entries "")
foreach(name records.h trace.h core.cl fault_map.h fault_map.cl bytes.cl trace.cl
             directory.cl bounds.cl pool.cl race_clocks.cl
             race_sub_groups.cl races.cl race_small_cells.cl race_lookup.cl race_bytes.cl copies.cl
             uninit.cl loops.cl barriers.cl arithmetic.cl printf.cl watch.cl)
  set(path ${PROJECT_SOURCE_DIR}/runtime/device/${name})
  file(READ ${path} text)
  string(APPEND library_entries "\n{\"${name}\", R\"opencl(${text})opencl\"},")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
configure_file(opencl/emit/device_library.cpp.in device_library.cpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kcheck-rewrite ${sources} ${CMAKE_CURRENT_BINARY_DIR}/device_library.cpp)
set_target_properties(kcheck-rewrite PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/kcheck)
target_include_directories(kcheck-rewrite SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(kcheck-rewrite PRIVATE
  KCHECK_CLANG_HEADERS="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include")
# Clang's own parse is most of a rewrite, so this code is worth more quickly built than tuned.
target_compile_options(kcheck-rewrite PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(kcheck-rewrite PRIVATE opencl/frontend/clang_ast.h)
target_link_libraries(kcheck-rewrite PRIVATE kcheck_decode ${KCHECK_CLANG_LIBRARY} LLVM)
# GCC 12 sees a null `this` in RecursiveASTVisitor, on a path that only C++ sources take.
set_source_files_properties(opencl/instrument/lower/spelling.cpp PROPERTIES COMPILE_OPTIONS -Wno-nonnull)
