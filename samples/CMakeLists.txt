find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)

add_executable(hello)
mailwarp_system_sources(hello hello.cpp)
target_compile_definitions(hello PRIVATE MAILWARP_NO_PROBES)
target_link_libraries(hello PRIVATE mailwarp::mailwarp)
mailwarp_own_target(hello)

add_library(mailwarp_sample_files STATIC files.cpp graph/lines.cpp graph/network.cpp graph/reader.cpp manycore/elf.cpp)
target_include_directories(mailwarp_sample_files PUBLIC .)
target_link_libraries(mailwarp_sample_files PUBLIC mailwarp::mailwarp PRIVATE Boost::headers fmt::fmt)
mailwarp_own_target(mailwarp_sample_files)

add_executable(mailwarp_command command/main.cpp manycore/picture.cpp)
mailwarp_batched_sources(mailwarp_command bench
  bench/bench.cpp
  bench/checkpoint_row.cpp
  bench/model_rows.cpp
  bench/request_rows.cpp
  bench/simulation_rows.cpp
  bench/token_rows.cpp)
mailwarp_batched_sources(mailwarp_command command
  command/interrupt.cpp
  command/observer.cpp
  command/output.cpp
  command/page.cpp
  command/sample.cpp
  graph/graph.cpp
  manycore/devices.cpp
  manycore/manycore.cpp
  manycore/verdict.cpp)
mailwarp_system_sources(mailwarp_command
  bench/crowd.cpp
  bench/mixed.cpp
  bench/placement_rows.cpp
  bench/variants.cpp
  functors/functors.cpp
  graph/vertices.cpp
  manycore/machine.cpp
  phold/phold.cpp
  ring_buffers/ring_buffers.cpp
  savina/savina.cpp
  skynet/skynet.cpp
  stress/stress.cpp
  tokens/tokens.cpp)
set_source_files_properties(bench/crowd.cpp bench/mixed.cpp bench/placement_rows.cpp bench/variants.cpp stress/stress.cpp
  PROPERTIES COMPILE_DEFINITIONS MAILWARP_NO_PROBES)
set_target_properties(mailwarp_command PROPERTIES OUTPUT_NAME mailwarp)
target_compile_definitions(mailwarp_command PRIVATE MAILWARP_VERSION="${PROJECT_VERSION}")
target_link_libraries(mailwarp_command PRIVATE mailwarp_sample_files CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
mailwarp_own_target(mailwarp_command)

include(manycore/guests/guests.cmake)
mailwarp_embed_guests(mailwarp_command)

find_path(MAILWARP_STB_INCLUDE stb_image_write.h PATH_SUFFIXES stb)
if(MAILWARP_STB_INCLUDE)
  target_include_directories(mailwarp_command SYSTEM PRIVATE ${MAILWARP_STB_INCLUDE})
  target_compile_definitions(mailwarp_command PRIVATE MAILWARP_PNG)
endif()

if(MAILWARP_HAS_CUDA)
  target_sources(mailwarp_command PRIVATE bench/token_baselines.cu bench/launch_baseline.cu bench/search_baseline.cu)
  target_compile_definitions(mailwarp_command PRIVATE MAILWARP_CUDA_BASELINES)
endif()

find_library(MAILWARP_CAF_LIBRARY caf_core)
find_path(MAILWARP_CAF_INCLUDE caf/atom.hpp)  # A header that only the 0.17 series has.
if(MAILWARP_CAF_LIBRARY AND MAILWARP_CAF_INCLUDE AND NOT MAILWARP_SANITIZE)
  target_sources(mailwarp_command PRIVATE bench/caf_baseline.cpp)
  target_include_directories(mailwarp_command SYSTEM PRIVATE ${MAILWARP_CAF_INCLUDE})
  target_compile_definitions(mailwarp_command PRIVATE MAILWARP_CAF_BASELINE)
  target_link_libraries(mailwarp_command PRIVATE ${MAILWARP_CAF_LIBRARY})
endif()
