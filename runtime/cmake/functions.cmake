# mailwarp_system_sources(TARGET FILE...)
# Adds files that name mw::system<...>. nvcc compiles them where mailwarp has its CUDA back end.
macro(mailwarp_system_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  if(MAILWARP_HAS_CUDA)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)  # In the caller's folder, which is why this is a macro.
      enable_language(CUDA)
    endif()
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CUDA)
  else()
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
  endif()
endmacro()

# mailwarp_batched_sources(TARGET GROUP FILE...)
# Adds files that share most of their headers, and compiles them as one, which takes half the time.
function(mailwarp_batched_sources target group)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MAILWARP_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# The warnings of mailwarp's own targets.
function(mailwarp_own_target target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${MAILWARP_WERROR})
endfunction()
