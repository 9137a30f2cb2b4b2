add_library(kcheck_format STATIC format.cpp)

# Turns what a launch left on the device into findings and printed text.
add_library(kcheck_findings STATIC
  arithmetic.cpp assertion.cpp barriers.cpp
  bounds.cpp context.cpp conversion.cpp copies.cpp decode.cpp fault_map.cpp hand_off.cpp loops.cpp
  memory_words.cpp merge.cpp printf.cpp race_advice.cpp races.cpp site_graph.cpp
  site_order.cpp uninit.cpp)
target_link_libraries(kcheck_findings PUBLIC kcheck_model kcheck_report
                                      PRIVATE kcheck_format kcheck_support kcheck_trace)
