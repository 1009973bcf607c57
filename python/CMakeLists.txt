# The extension module kiln._core, and the copies of libkiln and its worker that the wheel carries beside it.

# Free-threaded Python has no stable ABI, so there scikit-build-core leaves the component empty.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(SKBUILD_SABI_COMPONENT)
  set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
python_add_library(_core MODULE ${stable_abi} WITH_SOABI ${sources})
target_link_libraries(_core PRIVATE kiln::kiln)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN")

# A wheel cannot hold the symbolic links that a versioned library comes with.
set_property(TARGET kiln PROPERTY VERSION)
set_property(TARGET kiln PROPERTY SOVERSION)

install(TARGETS _core kiln LIBRARY DESTINATION kiln COMPONENT python)
install(TARGETS kiln_worker RUNTIME DESTINATION kiln COMPONENT python)
