# The extension module kiln._core, and the copies of libkiln and its worker that the wheel carries beside it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
python_add_library(_core MODULE USE_SABI 3.11 WITH_SOABI ${sources})
target_link_libraries(_core PRIVATE kiln::kiln)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN")

# A wheel cannot hold the symbolic links that a versioned library comes with.
set_property(TARGET kiln PROPERTY VERSION)
set_property(TARGET kiln PROPERTY SOVERSION)

install(TARGETS _core kiln LIBRARY DESTINATION kiln COMPONENT python)
install(TARGETS kiln_worker RUNTIME DESTINATION kiln COMPONENT python)
