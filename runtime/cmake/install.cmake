# `cmake --install` and `cpack`: the library, its headers, its CMake package, the command and the manual.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mailwarp)
install(TARGETS mailwarp EXPORT mailwarp INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT mailwarp NAMESPACE mailwarp:: FILE targets.cmake DESTINATION ${package_folder})
install(DIRECTORY actors/mailwarp device/mailwarp runtime/mailwarp TYPE INCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)

configure_file(runtime/cmake/mailwarp-config.cmake.in mailwarp-config.cmake @ONLY)
write_basic_package_version_file(mailwarp-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mailwarp-config.cmake ${PROJECT_BINARY_DIR}/mailwarp-config-version.cmake
  runtime/cmake/functions.cmake runtime/cmake/toolchain.cmake DESTINATION ${package_folder})

if(MAILWARP_SAMPLES)
  set_target_properties(mailwarp_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS mailwarp_command)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
