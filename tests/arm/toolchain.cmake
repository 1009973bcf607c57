# Builds for aarch64 against the root that root.sh unpacks in the build folder. It needs CMake 3.21.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KILN_ARM_ROOT)
set(KILN_ARM_ROOT "${CMAKE_BINARY_DIR}/root" CACHE PATH "The unpacked arm64 packages")
set(CMAKE_SYSROOT "${KILN_ARM_ROOT}")
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
set(ENV{PKG_CONFIG_LIBDIR} "${KILN_ARM_ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${KILN_ARM_ROOT}")

if(NOT CMAKE_BINARY_DIR MATCHES "/CMakeFiles/") # CMake reads the programs that it makes to try the compiler
  set(CMAKE_C_LINKER_LAUNCHER "${CMAKE_CURRENT_LIST_DIR}/link.sh" "${KILN_ARM_ROOT}")
endif()
