# The test suite. Each test_*.c is a program that runs on every device; support.h says how to write one.

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# With libcmocka beside the programs, a build tree runs on a machine that has a GPU and nothing else.
set(CMAKE_BUILD_RPATH "$ORIGIN" "$ORIGIN/..")

set(devices cpu opencl:0 cuda:0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(lesser_loops avx2 baseline)
endif()
set(KILN_TEST_CACHE "${PROJECT_BINARY_DIR}/test-cache" CACHE PATH "Where tests keep compiled kernels")
set(common_environment
    "KILN_CACHE_DIR=${KILN_TEST_CACHE}/kiln" "POCL_CACHE_DIR=${KILN_TEST_CACHE}/pocl"
    # CUDA maps memory in the shadow gap, and the leak checker now and then misreads a loaded library's TLS.
    "ASAN_OPTIONS=abort_on_error=1:allocator_may_return_null=1:protect_shadow_gap=0:intercept_tls_get_addr=0"
    "TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1:die_after_fork=0:atexit_sleep_ms=0"
    "UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1"
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp:print_suppressions=0")

# `settings` is a list of environment variables, and the command follows it.
function(kiln_add_test name settings)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${common_environment};${settings}" SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# Sanitizers cannot see into PoCL's kernels, and these reach the host code that only a GPU has.
set(sanitized_on_opencl "^(devices|fusion|futures|kernel_text|matmul|processes|queues|replay|sparse_products|trace)$")

function(kiln_add_device_tests name)
  foreach(device IN LISTS devices)
    if(NOT (KILN_SANITIZE AND device STREQUAL "opencl:0") OR name MATCHES "${sanitized_on_opencl}")
      kiln_add_test(${name}@${device} KILN_DEVICE=${device} ${ARGN})
    endif()
  endforeach()
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support*.c programs/*.c reference/*.c)
add_library(kiln_test_support STATIC ${support_sources})
target_include_directories(kiln_test_support PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kiln_test_support PUBLIC PkgConfig::cmocka Threads::Threads m)

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(program "${source}" NAME_WE)
  string(REGEX REPLACE "^test_" "" topic ${program})
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE kiln_test_support kiln)
  kiln_add_device_tests(${topic} ${program})
  # Between them, these send a worker every kind of command and of kernel.
  if(topic MATCHES "^(create|descriptors|errors|futures|gather|kernel_launch|linalg|matmul|npy|processes|replay|scan|sparse|trace)$")
    kiln_add_test(${topic}@isolated:cpu KILN_DEVICE=isolated:cpu ${program})
  endif()
  # Under sanitizers, the slower programs run with one instruction set only.
  if(topic MATCHES "^(elementwise|casts|float8|kernel_tiles|matmul|random_pins|scan)$"
     OR (topic MATCHES "^(numerics|random_graphs|random_streams|reductions|sort)$" AND NOT KILN_SANITIZE))
    foreach(loops IN LISTS lesser_loops)
      kiln_add_test(${topic}@cpu-${loops} "KILN_DEVICE=cpu;KILN_CPU_LOOPS=${loops}" ${program})
    endforeach()
  endif()
  # The suite keeps small arrays for kernels. These run again as users have it.
  if(topic MATCHES "^(assemble|assign|errors|float8|futures|gather|interop|loop|processes|random_graphs|random_pins|reductions|replay|transforms|values|views)$")
    kiln_add_test(${topic}@cpu-immediate "KILN_DEVICE=cpu;KILN_IMMEDIATE=;KILN_TEST_SCALE=0.4" ${program})
  endif()
endforeach()

# The compiler's passes are the same for every instruction set.
if(lesser_loops AND NOT KILN_SANITIZE)
  set_property(TEST random_graphs@cpu-avx2 random_graphs@cpu-baseline APPEND PROPERTY ENVIRONMENT KILN_TEST_SCALE=0.25)
endif()

# Each kernel takes the C compiler a tenth of a second, so only a few random programs meet the second tier.
if(NOT KILN_SANITIZE)
  kiln_add_test(random_graphs@cpu-compiled "KILN_DEVICE=cpu;KILN_COMPILE=always;KILN_TEST_SCALE=0.003" test_random_graphs)
  set_tests_properties(random_graphs@cpu-compiled PROPERTIES FAIL_REGULAR_EXPRESSION "stays in the interpreter")
  foreach(loops IN LISTS lesser_loops)
    kiln_add_test(compiled_tier@cpu-${loops} "KILN_DEVICE=cpu;KILN_CPU_LOOPS=${loops}" test_compiled_tier)
  endforeach()
endif()

if(NOT KILN_SANITIZE) # fewer threads than a warp has, and not a power of two
  kiln_add_test(drivers@opencl:0-narrow "KILN_DEVICE=opencl:0;POCL_MAX_WORK_GROUP_SIZE=24" test_drivers)
endif()

add_library(mock_profiler MODULE mocks/profiler.c)
target_link_libraries(mock_profiler PRIVATE kiln_internals)
add_dependencies(test_trace mock_profiler)

set_tests_properties(isolation@cuda:0 PROPERTIES RUN_SERIAL ON) # it times a restart
if(KILN_SANITIZE) # where a worker starts five times as slowly
  set_property(TEST workers@cpu APPEND PROPERTY ENVIRONMENT KILN_TEST_SCALE=0.2)
endif()

# Tests of internals choose their own devices.
file(GLOB programs CONFIGURE_DEPENDS internal/test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(program "${source}" NAME_WE)
  string(REGEX REPLACE "^test_" "" topic ${program})
  add_executable(internal_${topic} "${source}")
  set_target_properties(internal_${topic} PROPERTIES OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY internal)
  if(topic STREQUAL "disk_cache") # it has a kn_version of its own
    target_sources(internal_${topic} PRIVATE ../src/runtime/disk_cache.c)
    target_link_libraries(internal_${topic} PRIVATE PkgConfig::cmocka kiln_internals)
  else()
    target_link_libraries(internal_${topic} PRIVATE kiln_test_support kiln_objects)
  endif()
  if(topic MATCHES "^(random_words|rules|rule_edges|gemm|scattered)$") # these are for every device
    kiln_add_device_tests(internal/${topic} internal_${topic})
  elseif(topic STREQUAL "emulated_gpu")
    kiln_add_test(internal/${topic} KILN_DEVICE=opencl:0 internal_${topic})
  elseif(topic STREQUAL "nvrtc_programs" AND NOT KILN_SANITIZE)
    kiln_add_test(internal/${topic} "KILN_DEVICE=cuda:0;KILN_CACHE_BYTES=0" internal_${topic})
  elseif(NOT (topic MATCHES "^nvrtc" AND KILN_SANITIZE)) # its time is NVRTC's, and OpenCL runs the same emitter
    kiln_add_test(internal/${topic} KILN_DEVICE=cpu internal_${topic})
  endif()
endforeach()

target_link_options(internal_host_compiler PRIVATE LINKER:--wrap=dlopen,--wrap=disk_cache_store)
set(mock_gpu_wraps LINKER:--wrap=dlopen,--wrap=dlsym,--wrap=dlinfo,--wrap=dlclose,--wrap=access)
foreach(topic cuda_discovery mock_gpu nvrtc_programs)
  target_sources(internal_${topic} PRIVATE mocks/gpu.c)
  target_link_options(internal_${topic} PRIVATE ${mock_gpu_wraps})
endforeach()
target_link_options(internal_nvrtc_programs PRIVATE LINKER:--wrap=nvrtc_compile)
target_sources(internal_emulated_gpu PRIVATE emulator/backend.c emulator/block.c emulator/compile.c)
target_compile_definitions(internal_emulated_gpu PRIVATE EMULATOR_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/emulator")
target_link_options(internal_emulated_gpu PRIVATE LINKER:--wrap=clblast_load)
if(KILN_SANITIZE) # its time is the C compiler's
  set_property(TEST internal/emulated_gpu APPEND PROPERTY ENVIRONMENT KILN_TEST_SCALE=0.1)
endif()

add_subdirectory(faults)

# What ThreadSanitizer runs. Real drivers are not built with it, so the mock stands for them.
add_custom_target(thread_tests)
add_dependencies(thread_tests internal_mock_gpu internal_wavefronts)
set_tests_properties(internal/mock_gpu internal/wavefronts PROPERTIES LABELS threads)
set_tests_properties(futures@isolated:cpu descriptors@isolated:cpu PROPERTIES LABELS threads)
foreach(topic descriptors futures isolation processes queues replay threads trace)
  add_dependencies(thread_tests test_${topic})
  set_tests_properties(${topic}@cpu PROPERTIES LABELS threads)
endforeach()

# Kiln declares these interfaces itself. Each check compiles only if the real header agrees.
find_path(KILN_CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
find_path(KILN_OPENCL_HEADERS CL/cl.h)
find_path(KILN_OPENBLAS_HEADERS openblas_config.h PATH_SUFFIXES openblas)
find_path(KILN_CUSPARSE_HEADERS cusparse.h HINTS "${KILN_CUDA_HEADERS}")
find_path(KILN_CUBLASLT_HEADERS cublasLt.h HINTS "${KILN_CUDA_HEADERS}")
find_path(KILN_CLBLAST_HEADERS clblast_c.h)
find_path(KILN_CUFFT_HEADERS cufftXt.h HINTS "${KILN_CUDA_HEADERS}")
find_path(KILN_FFTW_HEADERS fftw3.h)
find_path(KILN_CUSOLVER_HEADERS cusolverDn.h HINTS "${KILN_CUDA_HEADERS}")
find_path(KILN_NVTX_HEADERS nvtx3/nvToolsExt.h HINTS "${KILN_CUDA_HEADERS}")
find_path(KILN_NCCL_HEADERS nccl.h HINTS "${KILN_CUDA_HEADERS}")
find_path(KILN_MPI_HEADERS mpi.h HINTS ${MPI_C_INCLUDE_DIRS})
foreach(api cuda mpi nccl nvtx opencl openblas cusolver cusparse cublaslt clblast cufft fftw)
  string(TOUPPER "KILN_${api}_HEADERS" headers)
  if(${headers})
    add_executable(check_${api}_api internal/check_${api}_api.c)
    target_include_directories(check_${api}_api SYSTEM PRIVATE "${${headers}}" $<$<STREQUAL:${api},nccl>:${KILN_CUDA_HEADERS}>)
    target_link_libraries(check_${api}_api PRIVATE kiln_internals)
    kiln_add_test(internal/${api}_api "" check_${api}_api)
  else()
    kiln_add_test(internal/${api}_api "" sh -c "echo 'skipped: no ${api} headers' && exit 77")
  endif()
endforeach()

add_executable(if_present if_present.c)
target_link_libraries(if_present PRIVATE kiln)
set(scripts "${CMAKE_CURRENT_SOURCE_DIR}/scripts")
kiln_add_device_tests(cli if_present bash "${CMAKE_CURRENT_SOURCE_DIR}/cli/test_cli.sh" $<TARGET_FILE:kiln_cli>)
kiln_add_device_tests(kmeans if_present "${scripts}/kmeans.sh" $<TARGET_FILE:kmeans>)
kiln_add_device_tests(asian_option if_present "${scripts}/asian_option.sh" $<TARGET_FILE:asian_option>)
kiln_add_device_tests(greeks if_present "${scripts}/greeks.sh" $<TARGET_FILE:greeks>)
kiln_add_device_tests(graphs if_present "${scripts}/graphs.sh" $<TARGET_FILE:pagerank> $<TARGET_FILE:graph_attention>)
# On PoCL a kernel's first launch compiles it, which can outlast the service's deadline, and takes the inversion 10 s.
foreach(device cpu cuda:0)
  kiln_add_test(wave_inversion@${device} KILN_DEVICE=${device} if_present "${scripts}/wave_inversion.sh" $<TARGET_FILE:wave_inversion>)
  kiln_add_test(pricing_service@${device} KILN_DEVICE=${device} if_present "${scripts}/pricing_service.sh" $<TARGET_FILE:pricing_service>)
endforeach()
add_executable(kernel_macros consumer/kernels.c)
target_link_libraries(kernel_macros PRIVATE kiln)
foreach(example kernel_macros stencil tiled_matmul flash_attention split_k)
  kiln_add_device_tests(${example} if_present $<TARGET_FILE:${example}>)
endforeach()
foreach(example kernel_macros stencil split_k)
  kiln_add_test(${example}@checked "KILN_DEVICE=cpu;KILN_CHECK=1" ${example})
endforeach()

# A user's program has no sanitizer, and so cannot load a library that has, or one for another processor.
if(NOT KILN_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  foreach(compiler gcc clang)
    kiln_add_test(headers/${compiler} KILN_DEVICE=cpu "${scripts}/headers.sh" $<TARGET_FILE:kiln> ${compiler} c c99)
  endforeach()
  foreach(compiler g++ clang++)
    kiln_add_test(headers/${compiler} KILN_DEVICE=cpu "${scripts}/headers.sh" $<TARGET_FILE:kiln> ${compiler} c++ c++17)
  endforeach()
  add_test(NAME layers COMMAND "${scripts}/layers.sh" "$<TARGET_OBJECTS:kiln_core>")
  foreach(compiler gcc clang)
    kiln_add_test(wrong_calls/${compiler} "" "${scripts}/wrong_calls.sh" ${compiler})
  endforeach()

  if(MPI_C_FOUND)
    add_executable(test_collectives mpi/test_collectives.c)
    target_link_libraries(test_collectives PRIVATE kiln_test_support kiln MPI::MPI_C)
    add_executable(test_local_rank mpi/test_local_rank.c)
    target_link_libraries(test_local_rank PRIVATE kiln_test_support kiln_objects MPI::MPI_C)
    target_link_options(test_local_rank PRIVATE LINKER:--wrap=device_resolve_for_rank)
    foreach(device cpu cuda:0)
      kiln_add_test(mpi@${device} KILN_DEVICE=${device} if_present "${scripts}/mpi.sh" "${MPIEXEC_EXECUTABLE}"
                    $<TARGET_FILE:test_collectives> $<TARGET_FILE_DIR:pagerank> $<TARGET_FILE:test_local_rank>)
    endforeach()
  else()
    kiln_add_test(mpi "" sh -c "echo 'skipped: no MPI' && exit 77")
  endif()

  kiln_add_test(abi "" python3 "${CMAKE_CURRENT_SOURCE_DIR}/abi/check.py" $<TARGET_FILE:kiln>)
  kiln_add_test(deb "" "${scripts}/deb.sh" "${PROJECT_BINARY_DIR}")
  kiln_add_test(fetched "" "${scripts}/fetched.sh" -G "${CMAKE_GENERATOR}" -DKILN_WERROR=${KILN_WERROR}
                "-DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}")

  set(installed "${CMAKE_CURRENT_BINARY_DIR}/installed")
  kiln_add_test(install "" "${scripts}/install.sh" "${PROJECT_BINARY_DIR}" "${CMAKE_INSTALL_LIBDIR}" "${installed}")
  set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
  kiln_add_device_tests(installed if_present "${scripts}/installed.sh" "${installed}")
  kiln_add_test(installed@isolated:cpu KILN_DEVICE=isolated:cpu "${scripts}/installed.sh" "${installed}")
  foreach(device IN LISTS devices ITEMS isolated:cpu)
    set_tests_properties(installed@${device} PROPERTIES FIXTURES_REQUIRED installed)
  endforeach()
endif()
