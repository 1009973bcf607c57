# The Debian package, which CPack makes of all that install.cmake installs.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Kiln authors")
set(CPACK_PACKAGE_DESCRIPTION "The C library with its headers, its worker for isolated devices, and the kiln command.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON) # finds Depends
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has ldconfig run
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

# Those are opened on first use. The compiler builds hot kernels, and kernels from text.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libopenblas0, libfftw3-double3, libfftw3-single3, libzip5 | libzip4, libjansson4, gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1 | libopencl1, libclblast1, pkg-config")

include(CPack)
