add_subdirectory(model)
add_subdirectory(rewriting)
add_subdirectory(settings)
add_subdirectory(support)
