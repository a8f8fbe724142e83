# For scripts that run the mailwarp command as a user would. COMMAND is its path.

# Runs it with --json, requires a right answer, and sets `json`.
macro(run_ok)
  execute_process(COMMAND ${COMMAND} ${ARGN} --json OUTPUT_VARIABLE json RESULT_VARIABLE status)
  if(NOT status EQUAL 0 OR NOT json MATCHES "\"ok\":true")
    message(FATAL_ERROR "mailwarp ${ARGN} gave ${status}: ${json}")
  endif()
endmacro()

function(expect_field wanted)
  string(JSON found GET "${json}" ${ARGN})
  if(NOT found STREQUAL wanted)
    message(FATAL_ERROR "${ARGN} is ${found}, not ${wanted}, in ${json}")
  endif()
endfunction()

# The fields that follow are as in an `earlier` object.
function(expect_same earlier)
  foreach(field ${ARGN})
    string(JSON wanted GET "${earlier}" ${field})
    expect_field("${wanted}" ${field})
  endforeach()
endfunction()

function(expect_error cause)
  execute_process(COMMAND ${COMMAND} ${ARGN} --json OUTPUT_VARIABLE json ERROR_VARIABLE text RESULT_VARIABLE status)
  if(NOT status EQUAL 2 OR NOT text MATCHES "${cause}")
    message(FATAL_ERROR "mailwarp ${ARGN} gave ${status} and not '${cause}': ${text}")
  endif()
  expect_field(OFF ok)
endfunction()
