add_executable(checked_test)
mailwarp_system_sources(checked_test checked_test.cpp)
target_compile_definitions(checked_test PRIVATE MAILWARP_CHECKED MAILWARP_NO_PROBES)
target_compile_options(checked_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>)
target_link_libraries(checked_test PRIVATE mailwarp::mailwarp)
mailwarp_own_target(checked_test)

# A refused index leaves a GPU unusable, so each has a process of its own.
foreach(backend IN LISTS backends)
  foreach(what memory shared)
    add_test(NAME ${backend}.checked_${what} COMMAND checked_test ${backend} ${what})
    set_tests_properties(${backend}.checked_${what} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77 TIMEOUT 60 RESOURCE_LOCK gpu)
  endforeach()
endforeach()
