# A user's project. WAY is package, git or folder, and FROM is where mailwarp is.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(WAY STREQUAL package)
  find_package(mailwarp 0.1 REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
elseif(WAY STREQUAL git)
  include(FetchContent)
  FetchContent_Declare(mailwarp GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(mailwarp)
else()
  add_subdirectory(${FROM} _deps/mailwarp-build)
endif()

add_executable(app)
mailwarp_system_sources(app hello.cpp)
target_link_libraries(app PRIVATE mailwarp::mailwarp)
