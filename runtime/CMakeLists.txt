find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)

add_library(mailwarp STATIC
  src/alarm.cpp
  src/balance_plan.cpp
  src/balancer.cpp
  src/catalog.cpp
  src/clockwork.cpp
  src/core.cpp
  src/cpu_crew.cpp
  src/cpu_device.cpp
  src/engine.cpp
  src/engine_insight.cpp
  src/engine_mail.cpp
  src/founding.cpp
  src/gateway.cpp
  src/held_mail.cpp
  src/holdings.cpp
  src/host_link.cpp
  src/inventory.cpp
  src/layout.cpp
  src/log.cpp
  src/mail_tally.cpp
  src/mailboxes.cpp
  src/mailroom.cpp
  src/migration.cpp
  src/migration_phases.cpp
  src/migration_records.cpp
  src/page_reader.cpp
  src/page_supply.cpp
  src/partition.cpp
  src/partition_memory.cpp
  src/partition_pressure.cpp
  src/placement.cpp
  src/probes.cpp
  src/registry.cpp
  src/registry_places.cpp
  src/registry_records.cpp
  src/route.cpp
  src/router.cpp
  src/signature.cpp
  src/site.cpp
  src/sites.cpp
  src/spread.cpp
  src/statistics_json.cpp
  src/storage.cpp
  src/test_bench.cpp
  src/text.cpp
  src/timeline.cpp
  src/tollhouse.cpp
  src/trace_file.cpp
  src/checkpoint/checkpoint.cpp
  src/checkpoint/file.cpp
  src/checkpoint/restoring.cpp
  src/checkpoint/saving.cpp
  src/ranks/cluster.cpp
  src/ranks/convoy.cpp
  src/ranks/exchange.cpp
  src/ranks/guest_mail.cpp
  src/ranks/outpost.cpp
  src/ranks/post_office.cpp)
# These files share most of their headers, so in batches they compile in half the time.
set_target_properties(mailwarp PROPERTIES UNITY_BUILD ${MAILWARP_UNITY} UNITY_BUILD_BATCH_SIZE 12)
set_source_files_properties(src/cuda/cuda_device.cpp src/cuda/kernels.cpp src/cuda/nccl_fabric.cpp src/cuda/nvtx.cpp
  src/ranks/mpi_wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(mailwarp::mailwarp ALIAS mailwarp)
mailwarp_own_target(mailwarp)

foreach(folder actors device runtime)
  target_include_directories(mailwarp PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}>)
endforeach()
target_compile_features(mailwarp PUBLIC cxx_std_20)
target_link_libraries(mailwarp PUBLIC Threads::Threads PRIVATE $<BUILD_INTERFACE:Boost::headers>
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> fmt::fmt)
# nvcc hides a handler's host-only calls when these headers count as a system's.
set_target_properties(mailwarp PROPERTIES SYSTEM OFF EXPORT_NO_SYSTEM ON POSITION_INDEPENDENT_CODE ON)
# Without contraction, a handler's floating-point arithmetic gives the same bits on both back ends.
target_compile_options(mailwarp PUBLIC
  $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-fmad=false;-Xcompiler=-ffp-contract=off>")

if(MAILWARP_HAS_CUDA)
  target_sources(mailwarp PRIVATE src/cuda/cuda_device.cpp src/cuda/kernels.cpp src/cuda/nvtx.cpp
    src/cuda/clock_kernel.cu src/cuda/mover_kernel.cu)
  target_link_libraries(mailwarp PRIVATE $<BUILD_INTERFACE:CUDA::cudart_static> ${CMAKE_DL_LIBS})
  if(MAILWARP_HAS_NCCL)
    target_sources(mailwarp PRIVATE src/cuda/nccl_fabric.cpp)
    target_include_directories(mailwarp SYSTEM PRIVATE ${MAILWARP_NCCL_INCLUDE})
    target_link_libraries(mailwarp PRIVATE $<BUILD_INTERFACE:${MAILWARP_NCCL_LIBRARY}>)
  else()
    target_sources(mailwarp PRIVATE src/cuda/no_nccl.cpp)
  endif()
else()
  target_sources(mailwarp PRIVATE src/cuda/no_nvtx.cpp)
endif()

if(MAILWARP_CHECKED)
  target_compile_definitions(mailwarp PUBLIC MAILWARP_CHECKED)
endif()

if(MAILWARP_HAS_MPI)
  target_sources(mailwarp PRIVATE src/ranks/mpi_wire.cpp)
  target_link_libraries(mailwarp PRIVATE MPI::MPI_CXX)
else()
  target_sources(mailwarp PRIVATE src/ranks/no_wire.cpp)
endif()

if(MAILWARP_SANITIZE)
  target_compile_options(mailwarp PUBLIC
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${MAILWARP_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  target_link_options(mailwarp PUBLIC -fsanitize=${MAILWARP_SANITIZE})
endif()
