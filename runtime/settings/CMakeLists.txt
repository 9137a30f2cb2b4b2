add_library(kcheck_settings STATIC settings.cpp values.cpp)
target_link_libraries(kcheck_settings PUBLIC kcheck_model kcheck_support)
