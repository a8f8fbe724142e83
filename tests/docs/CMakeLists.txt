# The C++ blocks of a page, end to end, are one program, which must compile and succeed.
foreach(page README.md docs/actors.md docs/checkpoints.md docs/embedding.md docs/host.md docs/library.md
    docs/life-cycle.md docs/observing.md docs/scaling.md docs/testing.md)
  cmake_path(GET page STEM name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  file(READ ${PROJECT_SOURCE_DIR}/${page} rest)
  set(program "")
  while(rest MATCHES "```cpp\n([^`]*)```(.*)")
    string(APPEND program "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
  endwhile()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "@program@" @ONLY)

  add_executable(page_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_compile_options(page_${name} PRIVATE -O0)
  target_link_libraries(page_${name} PRIVATE mailwarp::mailwarp)
  set_target_properties(page_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME docs.${name} COMMAND page_${name})
  set_tests_properties(docs.${name} PROPERTIES LABELS docs TIMEOUT 60)
  if(NOT program MATCHES "start_(profile|trace)")
    target_compile_definitions(page_${name} PRIVATE MAILWARP_NO_PROBES)
  endif()
endforeach()

add_test(NAME docs.chart COMMAND sh -c "awk -f chart.awk performance.md | cmp - performance.svg"
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/docs)
set_tests_properties(docs.chart PROPERTIES LABELS docs)
