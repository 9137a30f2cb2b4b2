# The user's ways to hide a finding: comments, and files of rules.
add_library(kcheck_suppress STATIC comments.cpp rules.cpp suppressor.cpp)
target_link_libraries(kcheck_suppress PUBLIC kcheck_model kcheck_report PRIVATE kcheck_support)
