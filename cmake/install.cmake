# Installs the library, its worker and headers, the command, kiln.pc and the CMake package. The tree can be moved.

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/kiln")

install(TARGETS kiln EXPORT kiln)
install(TARGETS kiln_worker DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(DIRECTORY include/kiln TYPE INCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)

if(TARGET kiln_cli)
  file(RELATIVE_PATH libdir_from_bindir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(kiln_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${libdir_from_bindir}")
  install(TARGETS kiln_cli)
endif()

install(EXPORT kiln NAMESPACE kiln:: FILE kiln-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(kiln-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/kiln-config-version.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH prefix_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH includedir_from_prefix "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/kiln.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
