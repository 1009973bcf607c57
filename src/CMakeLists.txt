# libkiln. Tests of internals link kiln_objects, since the library exports only the public functions.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB simd_sources CONFIGURE_DEPENDS backends/cpu/loops_*.c backends/cpu/elementary*.c)
list(REMOVE_ITEM sources ${simd_sources})

# Device-side source is embedded: src/kernels/scalar.h becomes the string kernel_text_scalar, and
# include/kiln/dialect/tiles.h becomes kernel_text_public_tiles.
file(GLOB kernel_files CONFIGURE_DEPENDS kernels/* ../include/kiln/dialect/*)
foreach(file IN LISTS kernel_files)
  get_filename_component(name "${file}" NAME_WE)
  if(file MATCHES "/dialect/[^/]*$")
    set(name public_${name})
  endif()
  set(embedded "${CMAKE_CURRENT_BINARY_DIR}/kernel_text_${name}.c")
  add_custom_command(
    OUTPUT "${embedded}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${file}" "-DOUTPUT=${embedded}" "-DNAME=kernel_text_${name}" -P
            "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS "${file}" "${PROJECT_SOURCE_DIR}/cmake/embed.cmake" VERBATIM)
  list(APPEND sources "${embedded}")
endforeach()

add_library(kiln_internals INTERFACE)
target_include_directories(kiln_internals INTERFACE . "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(kiln_internals INTERFACE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_internals INTERFACE Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS} m)

add_library(kiln_core OBJECT ${sources})
target_link_libraries(kiln_core PRIVATE kiln_internals)
set(objects $<TARGET_OBJECTS:kiln_core>)

# The CPU's loops are built once for each instruction set, and chosen at run time.
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT KILN_SANITIZE STREQUAL "thread")
  target_compile_definitions(kiln_core PRIVATE KILN_HAS_AVX_LOOPS)
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mf16c)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)
endif()
set(simd_optimisation -O3)
if(KILN_SANITIZE STREQUAL "thread")
  set(simd_optimisation -O0)
elseif(KILN_SANITIZE)
  set(simd_optimisation -O1)
elseif(CMAKE_C_FLAGS MATCHES "--coverage") # atomic counters would slow these loops a hundredfold
  set(simd_optimisation -O1 -fprofile-update=single)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "GNU") # which would move a fold's running values from registers to the stack
  list(APPEND simd_optimisation -fno-loop-unroll-and-jam)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64") # and there, this would move a product's sums
    list(APPEND simd_optimisation -fno-schedule-insns)
  endif()
endif()
foreach(isa IN LISTS instruction_sets)
  add_library(kiln_${isa} OBJECT ${simd_sources})
  target_link_libraries(kiln_${isa} PRIVATE kiln_internals)
  target_compile_definitions(kiln_${isa} PRIVATE KILN_ISA=${isa})
  target_compile_options(kiln_${isa} PRIVATE ${simd_optimisation} -fno-math-errno -fno-trapping-math
                                             ${${isa}_flags})
  list(APPEND objects $<TARGET_OBJECTS:kiln_${isa}>)
endforeach()

add_library(kiln_objects STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(kiln_objects PUBLIC kiln_internals)

add_library(kiln SHARED ${objects})
add_library(kiln::kiln ALIAS kiln)
target_include_directories(kiln PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                       "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(kiln PRIVATE Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS} PUBLIC m) # users' kernels call libm
# Its threads never end, so it must never be unloaded.
target_link_options(kiln PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
# A static library that it takes in, such as zlib or gcov, exports nothing.
target_link_options(kiln PRIVATE LINKER:--exclude-libs,ALL)
# A worker compares this with its parent's.
target_link_options(kiln PRIVATE LINKER:--build-id)
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# The process behind an isolated device. The library looks for it in its own folder.
add_executable(kiln_worker ../cli/worker.c)
target_include_directories(kiln_worker PRIVATE . "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kiln_worker PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(kiln_worker PROPERTIES OUTPUT_NAME kiln-worker RUNTIME_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:kiln>")
add_dependencies(kiln kiln_worker)

# Each step reads fields that the one before has just written, and a vector load of two such would stall.
set_source_files_properties(backends/cpu/interpret.c backends/cpu/machine_indices.c backends/cpu/machine_memory.c
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
