# Launch lines, which need no driver.
add_library(kcheck_launch_lines STATIC
  launch/contents.cpp
  launch/directives.cpp
  launch/guess.cpp
  launch/images.cpp
  launch/launch.cpp
  launch/npy.cpp
  launch/numbers.cpp
  launch/range.cpp
  launch/syntax.cpp
  launch/values.cpp)
target_link_libraries(kcheck_launch_lines PUBLIC kcheck_model kcheck_support)

add_executable(kcheck
  cli/arguments.cpp
  cli/help.cpp
  cli/option_table.cpp
  commands.cpp
  files.cpp
  host/channel.cpp
  host/device.cpp
  host/device_memory.cpp
  host/dump.cpp
  host/host.cpp
  host/launcher.cpp
  host/limits.cpp
  host/opencl.cpp
  host/schedule.cpp
  main.cpp without_device.cpp
  supervise/child.cpp
  supervise/console.cpp
  supervise/host_process.cpp
  supervise/monitor.cpp)
target_link_libraries(kcheck PRIVATE
  kcheck_findings kcheck_launch_lines kcheck_report kcheck_rewriting kcheck_settings
  nlohmann_json::nlohmann_json OpenCL::OpenCL)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS KCHECK_VERSION="${PROJECT_VERSION}")
add_dependencies(kcheck kcheck_layer kcheck-rewrite)
