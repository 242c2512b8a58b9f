# The package behind find_package(unbraid).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/unbraid)

install(TARGETS unbraid EXPORT unbraid_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/unbraid TYPE INCLUDE)
install(EXPORT unbraid_targets NAMESPACE unbraid:: FILE unbraid-targets.cmake
        DESTINATION ${package_dir})

configure_package_config_file(cmake/unbraid-config.cmake.in unbraid-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(unbraid-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/unbraid-config.cmake
              ${PROJECT_BINARY_DIR}/unbraid-config-version.cmake DESTINATION ${package_dir})
