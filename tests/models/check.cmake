# Searches all states of MODEL with SPIN, whole and without each of its steps.
if(NOT SPIN)
  message("Skipped: spin is not installed")
  return()
endif()

cmake_path(GET MODEL STEM name)
file(MAKE_DIRECTORY ${name})
file(COPY ${MODEL} DESTINATION ${name})  # spin writes beside its input.
file(READ ${MODEL} text)
string(REGEX MATCHALL "WITHOUT_[A-Z_]+" removals "${text}")

foreach(variant WHOLE ${removals})
  execute_process(COMMAND ${SPIN} -D${variant} -search -O0 -DSAFETY -m1000000 ${name}.pml
    WORKING_DIRECTORY ${name} OUTPUT_VARIABLE report ERROR_VARIABLE report)
  if(NOT report MATCHES "errors: ([0-9]+)[^0-9]*([0-9]+) states, stored")
    message(FATAL_ERROR "spin did not search ${name}, ${variant}: ${report}")
  endif()
  set(errors ${CMAKE_MATCH_1})
  message("${name}, ${variant}: ${errors} errors in ${CMAKE_MATCH_2} states")
  if(variant STREQUAL WHOLE AND (errors GREATER 0 OR report MATCHES "too small|not completed"))
    message(FATAL_ERROR "${report}")
  elseif(NOT variant STREQUAL WHOLE AND errors EQUAL 0)
    message(FATAL_ERROR "the model holds ${variant}")
  endif()
endforeach()
