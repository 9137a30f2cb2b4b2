# find_package(kcheck) gives the library kcheck::kcheck, the program kcheck::command, and the two
# functions below.
cmake_policy(VERSION 3.20...3.25)
include(${CMAKE_CURRENT_LIST_DIR}/kcheck-targets.cmake)

# Ahead of the OpenCL loader, in whatever order a target names the two.
set_target_properties(kcheck::kcheck PROPERTIES INTERFACE_LINK_OPTIONS
  "LINKER:--push-state,--no-as-needed;$<TARGET_FILE:kcheck::kcheck>;LINKER:--pop-state")

# The path below the current source folder, or else the file's name.
function(_kcheck_short_name result source)
  file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
  if(name MATCHES "^\\.\\./")
    cmake_path(GET source FILENAME name)
  endif()
  set(${result} "${name}" PARENT_SCOPE)
endfunction()

# kcheck_instrument(TARGET FILES a.cl... [EMBED] [OUTPUT_DIRECTORY dir] [OPTIONS option...])
function(kcheck_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 arg EMBED OUTPUT_DIRECTORY "FILES;OPTIONS")
  if(NOT TARGET ${target} OR NOT arg_FILES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kcheck_instrument takes a target, then FILES and the kernel files")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  if(DEFINED arg_OUTPUT_DIRECTORY)
    cmake_path(APPEND folder "${arg_OUTPUT_DIRECTORY}")
  endif()

  set(outputs "")
  foreach(source IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    _kcheck_short_name(name "${source}")
    set(output "${folder}/${name}")
    set(options ${arg_OPTIONS})
    if(arg_EMBED)
      cmake_path(GET source FILENAME symbol)
      string(MAKE_C_IDENTIFIER "${symbol}" symbol)
      string(APPEND output .h)
      list(APPEND options --header ${symbol})
    endif()
    cmake_path(GET output PARENT_PATH parent)
    add_custom_command(OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${parent}"
      COMMAND kcheck::command instrument ${options} --depfile "${output}.d" -o "${output}" "${source}"
      DEPENDS "${source}" kcheck::command
      DEPFILE "${output}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Instrumenting ${name}"
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()

  set(step ${target}_kcheck)
  while(TARGET ${step})
    string(APPEND step _)
  endwhile()
  add_custom_target(${step} DEPENDS ${outputs})
  add_dependencies(${target} ${step})
  # As properties, which suits either signature of the project's own target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES kcheck::kcheck)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES kcheck::kcheck)
  if(arg_EMBED)
    set_property(TARGET ${target} APPEND PROPERTY INCLUDE_DIRECTORIES "${folder}")
  endif()
endfunction()

# kcheck_add_test([FILE] a.cl... [NAME name] [OPTIONS option...])
function(kcheck_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" NAME "FILE;OPTIONS")
  set(files ${arg_UNPARSED_ARGUMENTS} ${arg_FILE})
  if(NOT files)
    message(FATAL_ERROR "kcheck_add_test takes at least one kernel file")
  endif()
  if(DEFINED arg_NAME)
    add_test(NAME ${arg_NAME} COMMAND kcheck::command ${arg_OPTIONS} ${files}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    return()
  endif()
  foreach(source IN LISTS files)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    _kcheck_short_name(name "${source}")
    kcheck_add_test("${source}" NAME "kcheck:${name}" OPTIONS ${arg_OPTIONS})
  endforeach()
endfunction()
