# The package behind find_package(unbraid).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/unbraid)

# Matrices cross the API, and Eigen's versions differ in how they allocate: the package brings the
# one that it was built with.
set(eigen_dir ${CMAKE_INSTALL_INCLUDEDIR}/unbraid/eigen)
file(GLOB eigen_licences ${EIGEN_INCLUDE_DIR}/COPYING.*)
install(DIRECTORY ${EIGEN_INCLUDE_DIR}/Eigen DESTINATION ${eigen_dir})
install(FILES ${eigen_licences} DESTINATION ${eigen_dir})

install(TARGETS unbraid EXPORT unbraid_targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${eigen_dir})
install(DIRECTORY include/unbraid TYPE INCLUDE)
install(EXPORT unbraid_targets NAMESPACE unbraid:: FILE unbraid-targets.cmake
        DESTINATION ${package_dir})

configure_package_config_file(cmake/unbraid-config.cmake.in unbraid-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(unbraid-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/unbraid-config.cmake
              ${PROJECT_BINARY_DIR}/unbraid-config-version.cmake DESTINATION ${package_dir})
