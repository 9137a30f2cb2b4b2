add_library(kcheck_settings STATIC application_caches.cpp settings.cpp values.cpp watches.cpp)
target_link_libraries(kcheck_settings PUBLIC kcheck_model kcheck_support)
