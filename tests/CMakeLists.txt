find_package(doctest CONFIG REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)

add_executable(tests main.cpp)
mailwarp_batched_sources(tests model
  crowd_test.cpp
  determinism_test.cpp
  host_test.cpp
  life_test.cpp
  messaging_test.cpp
  random_test.cpp
  simulation_test.cpp
  steps_test.cpp
  timer_test.cpp)
mailwarp_batched_sources(tests operation
  balance_test.cpp
  checkpoint_test.cpp
  error_test.cpp
  insight_test.cpp
  link_test.cpp
  migration_test.cpp
  overload_test.cpp
  scheduler_test.cpp
  test_system_test.cpp)
mailwarp_system_sources(tests feature_systems.cpp probed_systems.cpp simulations.cpp systems.cpp)
set_source_files_properties(feature_systems.cpp simulations.cpp systems.cpp PROPERTIES COMPILE_DEFINITIONS MAILWARP_NO_PROBES)
target_include_directories(tests PRIVATE .)
target_compile_definitions(tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(tests PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)  # Compiles in half the time.
target_link_libraries(tests PRIVATE mailwarp::mailwarp doctest::doctest nlohmann_json::nlohmann_json)
mailwarp_own_target(tests)

set(backends cpu shuffled)
if(MAILWARP_HAS_CUDA)
  target_sources(tests PRIVATE application_kernels.cu cuda_test.cpp)
  target_link_libraries(tests PRIVATE CUDA::cudart_static)
  list(APPEND backends cuda)
endif()

function(add_suite backend name)
  add_test(NAME ${backend}.${name} COMMAND tests --backend=${backend} ${ARGN})
  set_tests_properties(${backend}.${name} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77 TIMEOUT 480)
  if(backend STREQUAL cuda)
    set_tests_properties(${backend}.${name} PROPERTIES RESOURCE_LOCK gpu)
  endif()
endfunction()

# On the CPU, the layouts after the first two leave out what sets its own layout, and the slowest variants of a test.
set(brief --test-suite-exclude=overload,balance,test*system "--test-case-exclude=*pawn<* true>*,*<32>*,many systems*")
foreach(backend cpu shuffled)
  add_suite(${backend} 1_partition --partitions=1 --workers=3)
  add_suite(${backend} 2_partitions --partitions=2 --workers=2)
endforeach()
add_suite(cpu 5_partitions --partitions=5 ${brief})
add_suite(cpu staged --partitions=2 --workers=1 --staged ${brief})
add_suite(shuffled 7_workers --partitions=1 --workers=7 ${brief})
add_suite(shuffled 8_partitions --partitions=8 --workers=1 ${brief})
foreach(backend IN LISTS backends)
  add_suite(${backend} crash --no-skip "--test-case=fatal: a crash*")
  add_suite(${backend} stuck --no-skip "--test-case=fatal: a handler*")
endforeach()

if(MAILWARP_HAS_CUDA)
  add_suite(cuda 1_partition --partitions=1)
  foreach(count 2 5 8)
    add_suite(cuda ${count}_partitions --partitions=${count})
  endforeach()
  add_suite(cuda staged --partitions=2 --workers=1 --staged)
  add_suite(cuda 7_workers --partitions=1 --workers=7)
  add_suite(cuda first_calls "--test-case=the application's CUDA calls*")
  add_suite(cuda serialized --partitions=2 "--test-case=random systems,two types*")
  set_tests_properties(cuda.serialized PROPERTIES ENVIRONMENT "CUDA_LAUNCH_BLOCKING=1;CUDA_DEVICE_MAX_CONNECTIONS=1")
endif()

add_subdirectory(formats)
if(MAILWARP_HAS_MPI)
  add_subdirectory(ranks)
endif()
if(NOT MAILWARP_SANITIZE)
  add_subdirectory(checked)
  add_subdirectory(compile_errors)
  add_subdirectory(docs)
  add_subdirectory(models)
endif()
if(MAILWARP_SAMPLES)
  add_executable(sample_files_test elf_test.cpp graph_file_test.cpp)
  target_link_libraries(sample_files_test PRIVATE mailwarp_sample_files doctest::doctest)
  mailwarp_own_target(sample_files_test)
  add_test(NAME samples.files COMMAND sample_files_test)
  add_test(NAME samples.hello COMMAND hello)
  add_test(NAME samples.command COMMAND ${CMAKE_COMMAND} -DCOMMAND=$<TARGET_FILE:mailwarp_command> -DSANITIZERS=${MAILWARP_SANITIZE}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/command_test.cmake)
  add_subdirectory(manycore)
  set_tests_properties(samples.hello samples.command PROPERTIES LABELS samples RESOURCE_LOCK gpu TIMEOUT 300)
endif()
