# What a page shows besides the report.
add_library(kcheck_exhibit STATIC exhibit.cpp json.cpp picture.cpp shape.cpp)
target_link_libraries(kcheck_exhibit PUBLIC kcheck_model kcheck_report
                                     PRIVATE kcheck_support nlohmann_json::nlohmann_json)
