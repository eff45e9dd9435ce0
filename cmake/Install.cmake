include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/SameSum")
install(TARGETS SameSum EXPORT SameSumTargets)
if(SAMESUM_BUILD_ENSEMBLE)
  install(TARGETS samesum-ensemble EXPORT SameSumTargets)
endif()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/src/" TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(EXPORT SameSumTargets NAMESPACE SameSum:: DESTINATION "${package_dir}")
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(cmake/SameSumConfig.cmake.in SameSumConfig.cmake INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(SameSumConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/SameSumConfig.cmake" "${PROJECT_BINARY_DIR}/SameSumConfigVersion.cmake"
              cmake/SameSumEnsemble.cmake DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/\\\\.deps/" "/build[^/]*/")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  include(CPack)
endif()
