# What a profile makes of launches' counts and steps, and its way from process to process.
add_library(kcheck_profile STATIC
  memory_model.cpp profile.cpp sample.cpp source_lines.cpp summary.cpp tally_file.cpp timeline.cpp
  warp.cpp)
target_link_libraries(kcheck_profile PUBLIC kcheck_model PRIVATE kcheck_report kcheck_support)
