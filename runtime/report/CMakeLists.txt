# Findings as data, their way from process to process, and the forms that they are shown in.
add_library(kcheck_report STATIC alarm.cpp event.cpp excerpt.cpp journal.cpp json.cpp report.cpp
                                 stats.cpp text.cpp words.cpp)
target_link_libraries(kcheck_report PUBLIC fmt::fmt PRIVATE kcheck_support nlohmann_json::nlohmann_json)
