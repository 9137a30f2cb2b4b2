# Launch lines, which need no driver.
add_library(kcheck_launch_lines STATIC
  launch/contents.cpp
  launch/data_file.cpp
  launch/directives.cpp
  launch/dtype.cpp
  launch/guess.cpp
  launch/images.cpp
  launch/launch.cpp
  launch/npy.cpp
  launch/numbers.cpp
  launch/range.cpp
  launch/slots.cpp
  launch/syntax.cpp
  launch/text_data.cpp
  launch/values.cpp)
target_link_libraries(kcheck_launch_lines PUBLIC kcheck_model kcheck_rewriting kcheck_support)

add_subdirectory(html)

find_package(yaml-cpp 0.7 REQUIRED)

add_executable(kcheck
  batch/batch.cpp
  batch/fingerprint.cpp
  batch/fragments.cpp
  batch/gather.cpp
  batch/walk.cpp
  batch/workers.cpp
  cli/arguments.cpp
  cli/configuration.cpp
  cli/help.cpp
  cli/manual.cpp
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
  host/pocl_cache.cpp
  host/schedule.cpp
  inputs.cpp
  instrument/flatten.cpp
  instrument/many.cpp
  instrument/outputs.cpp
  main.cpp
  outputs.cpp
  profile/gather.cpp
  profile/json.cpp
  profile/lcov.cpp
  profile/lines.cpp
  profile/plain_unit.cpp
  profile/text.cpp
  report/collector.cpp
  report/junit.cpp
  report/report_file.cpp report/sarif.cpp
  report/saved_report.cpp
  sim/numbers.cpp
  sim/simulation.cpp
  sim/words.cpp
  watches.cpp
  without_device.cpp
  supervise/child.cpp
  supervise/console.cpp
  supervise/host_process.cpp
  supervise/monitor.cpp)
target_link_libraries(kcheck PRIVATE
  kcheck_findings kcheck_html kcheck_instrumented kcheck_launch_lines kcheck_profile kcheck_report
  kcheck_rewriting kcheck_settings kcheck_suppress kcheck_trace nlohmann_json::nlohmann_json
  OpenCL::OpenCL
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
add_subdirectory(debug)
add_dependencies(kcheck kcheck_layer kcheck-rewrite)
