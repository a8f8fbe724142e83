# Each test builds mistakes.cpp with one mistake, and passes if the compiler says the right thing.

add_compile_definitions(MAILWARP_NO_PROBES)

add_executable(no_mistake mistakes.cpp)
target_link_libraries(no_mistake PRIVATE mailwarp::mailwarp)
add_test(NAME compile.no_mistake COMMAND no_mistake)

function(add_mistake name source expected)
  add_library(mistake_${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(mistake_${name} PRIVATE mailwarp::mailwarp)
  target_compile_definitions(mistake_${name} PRIVATE MISTAKE_${name})
  set_target_properties(mistake_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME compile.${name} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target mistake_${name})
  set_tests_properties(compile.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "error[^\n]*${expected}" RESOURCE_LOCK build_tree LABELS compile TIMEOUT 300)
endfunction()

add_mistake(host_sends_unaccepted mistakes.cpp "the target does not accept this message")
add_mistake(handler_sends_unaccepted mistakes.cpp "the target does not accept this message")
add_mistake(missing_handler mistakes.cpp "has no handler")
add_mistake(converting_handler mistakes.cpp "has no handler")
add_mistake(wrong_reply_type mistakes.cpp "exactly the request's reply type")
add_mistake(send_of_request mistakes.cpp "use ask, not send")
add_mistake(asker_accepts_no_response mistakes.cpp "must accept mw::response")
add_mistake(too_large mistakes.cpp "larger than 256 bytes")
add_mistake(not_trivially_copyable mistakes.cpp "must be trivially copyable")
add_mistake(step_captures_reference mistakes.cpp "must capture values only")
add_mistake(step_captures_this mistakes.cpp "must capture values only")
add_mistake(stop_without_feature mistakes.cpp "uses = mw::life_cycle")
add_mistake(timer_without_feature mistakes.cpp "uses = mw::timers")
add_mistake(now_outside_simulation mistakes.cpp "needs mw::simulation")

if(MAILWARP_HAS_CUDA)
  configure_file(mistakes.cpp mistakes.cu COPYONLY)
  set(for_nvcc ${CMAKE_CURRENT_BINARY_DIR}/mistakes.cu)
  # The oldest card that is supported has a smaller workspace and lacks some instructions.
  add_library(for_sm_75 OBJECT ${for_nvcc})
  target_link_libraries(for_sm_75 PRIVATE mailwarp::mailwarp)
  set_target_properties(for_sm_75 PROPERTIES CUDA_ARCHITECTURES 75-real)
  target_compile_definitions(for_sm_75 PRIVATE WITH_SIMULATION)
  mailwarp_own_target(for_sm_75)

  add_mistake(handler_not_marked ${for_nvcc} "calling a __host__ function[^\n]*on")
  add_mistake(functor_not_marked ${for_nvcc} "calling a __host__ function")
  add_mistake(host_only_call ${for_nvcc} "calling a __host__ function[^\n]*rand")
endif()
