find_library(DW_LIBRARY dw REQUIRED)

add_library(kcheck_layer SHARED
  debugger.cpp driver.cpp entry.cpp file_host.cpp host_stack.cpp progress.cpp python_stack.cpp
  pocl_stacks.cpp reporter.cpp test_controls.cpp debug/recorder.cpp debug/snapshot.cpp
  exhibits/buffer_copies.cpp exhibits/exhibits.cpp
  launches/byte_ranges.cpp launches/checked_launch.cpp launches/events.cpp launches/extensions.cpp
  launches/in_flight.cpp launches/interrupt.cpp launches/kernels.cpp launches/launch_marks.cpp
  launches/launches.cpp launches/marks.cpp launches/memory.cpp launches/memory_objects.cpp
  launches/lost_contexts.cpp
  launches/launch_stats.cpp launches/proven_launch.cpp launches/rehearsal.cpp
  launches/released_arguments.cpp launches/signal.cpp launches/timing.cpp launches/transfers.cpp
  launches/turns.cpp launches/waits.cpp launches/watchdog.cpp launches/workspace.cpp
  linked/exports.cpp linked/inbox.cpp programs/instrumented.cpp
  profile/accounts.cpp profile/plain_file.cpp profile/profiled_launch.cpp profile/queues.cpp
  profile/stopwatch.cpp
  programs/binaries.cpp programs/builds.cpp programs/compiler.cpp programs/device_macros.cpp
  programs/programs.cpp programs/provided_assert.cpp programs/source_files.cpp
  programs/source_names.cpp
  programs/pocl_header.cpp programs/tuning.cpp programs/twin.cpp programs/variants.cpp)
target_link_libraries(kcheck_layer PRIVATE
  kcheck_exhibit
  kcheck_findings kcheck_launch kcheck_proof kcheck_report kcheck_rewriting kcheck_settings
  kcheck_instrumented kcheck_profile kcheck_suppress kcheck_trace ${DW_LIBRARY})
# It stays loaded, because drivers hold its callbacks.
target_link_options(kcheck_layer PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete
  LINKER:-Bsymbolic-functions)
set_target_properties(kcheck_layer PROPERTIES OUTPUT_NAME kcheck EXPORT_NAME kcheck SOVERSION 0
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
