include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/SameSum")
install(TARGETS SameSum EXPORT SameSumTargets)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/src/" TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(EXPORT SameSumTargets NAMESPACE SameSum:: DESTINATION "${package_dir}")

configure_package_config_file(cmake/SameSumConfig.cmake.in SameSumConfig.cmake INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(SameSumConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/SameSumConfig.cmake" "${PROJECT_BINARY_DIR}/SameSumConfigVersion.cmake"
        DESTINATION "${package_dir}")
