# join_files(VARIABLE FILE...) reads the files below page/, and has CMake run again when one changes.
function(join_files variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND all "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

# The page travels inside the command. Its scripts share one scope, in this order.
join_files(styles theme.css layout.css list_box.css tables.css prints.css source.css pictures.css)
join_files(scripts dom.js data.js sources.js source_view.js list_box.js surface.js fault_map.js
           cells.js heat_map.js plot.js picture_view.js finding_detail.js findings_tab.js
           buffers_tab.js prints_tab.js profile_tab.js summary_tab.js main.js)
join_files(page page.html)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page_files.cpp.in page_files.cpp @ONLY)

target_sources(kcheck PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
