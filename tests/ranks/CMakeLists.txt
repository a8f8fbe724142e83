# Real processes under mpirun. The settings let Open MPI run in a container, on fewer cores than ranks.
set(launcher_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
  OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=0 ASAN_OPTIONS=detect_leaks=0)

function(add_launch name)
  add_test(NAME ranks.${name} COMMAND ${MPIEXEC_EXECUTABLE} ${ARGN})
  set_tests_properties(ranks.${name} PROPERTIES LABELS ranks TIMEOUT 400 SKIP_RETURN_CODE 77 ENVIRONMENT "${launcher_settings}")
endfunction()

add_executable(ranks_test ranks_test.cpp)
target_include_directories(ranks_test PRIVATE ..)
target_compile_definitions(ranks_test PRIVATE MAILWARP_NO_PROBES)
target_compile_options(ranks_test PRIVATE -O0)
target_link_libraries(ranks_test PRIVATE mailwarp::mailwarp doctest::doctest MPI::MPI_CXX)
mailwarp_own_target(ranks_test)

add_launch(suite -n 3 $<TARGET_FILE:tests> --backend=cpu --workers=1 ${brief})
set_tests_properties(ranks.suite PROPERTIES COST 100)  # The longest starts first.
add_launch(every_rank -n 3 $<TARGET_FILE:ranks_test>)

foreach(loss "2;killed;start" "1;killed;traffic" "0;killed;traffic" "2;stopped;traffic" "1;killed;shutdown")
  string(JOIN _ name ${loss})
  add_launch(${name} --enable-recovery --timeout 60 -n 3 $<TARGET_FILE:ranks_test> lose ${loss})
  set_tests_properties(ranks.${name} PROPERTIES PASS_REGULAR_EXPRESSION "survivor is right.*survivor is right")
endforeach()

if(MAILWARP_HAS_NCCL)
  # NCCL takes two processes on one card only if it believes them to be on different hosts.
  set(rank -x NCCL_SOCKET_IFNAME=lo -x NCCL_IB_DISABLE=1 -n 1 $<TARGET_FILE:tests> --backend=cuda --expect-nccl)
  add_launch(nccl -x NCCL_HOSTID=one ${rank} : -x NCCL_HOSTID=other ${rank})
  set_tests_properties(ranks.nccl PROPERTIES LABELS "ranks;cuda" RESOURCE_LOCK gpu TIMEOUT 1200)
endif()

if(MAILWARP_SAMPLES)
  add_test(NAME ranks.command COMMAND ${CMAKE_COMMAND} -DCOMMAND=$<TARGET_FILE:mailwarp_command>
    -DLAUNCHER=${MPIEXEC_EXECUTABLE} -P ${CMAKE_CURRENT_SOURCE_DIR}/command_test.cmake)
  set_tests_properties(ranks.command PROPERTIES LABELS "ranks;samples" TIMEOUT 300 ENVIRONMENT "${launcher_settings}")
endif()
