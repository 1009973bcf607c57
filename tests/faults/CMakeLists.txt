# Each allocation and each call to a device fails in turn. inject.h says how, and sweep.h what must hold.

file(GLOB injectors CONFIGURE_DEPENDS inject*.c)
add_library(kiln_faulty SHARED ${injectors} ../mocks/gpu.c)
target_include_directories(kiln_faulty PUBLIC ..)
target_link_libraries(kiln_faulty PRIVATE -Wl,--whole-archive kiln_objects -Wl,--no-whole-archive)
set(intercepted malloc calloc realloc aligned_alloc posix_memalign strdup strndup asprintf free newlocale mmap
                pthread_create open fopen fcntl mkostemp eventfd memfd_create posix_spawn posix_spawnp
                library_load cpu_backend cuda_backend opencl_backend isolated_backends)
list(TRANSFORM intercepted PREPEND LINKER:--wrap=)
target_link_options(kiln_faulty PRIVATE ${intercepted} ${mock_gpu_wraps} LINKER:--build-id LINKER:-z,defs)
# An isolated device's worker is looked for beside the library.
set_target_properties(kiln_faulty PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/src")
add_dependencies(kiln_faulty kiln_worker)

add_executable(test_faults sweep.c programs_arrays.c programs_numerics.c programs_sparse.c programs_io.c
                           programs_services.c)
target_link_libraries(test_faults PRIVATE kiln_test_support kiln_faulty)
if(MPI_C_FOUND AND NOT KILN_SANITIZE) # which would find MPI's own leaks
  target_sources(test_faults PRIVATE programs_mpi.c)
  target_link_libraries(test_faults PRIVATE MPI::MPI_C)
endif()

set(lone_rank OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self)
foreach(device IN LISTS devices ITEMS isolated:cpu)
  if(device STREQUAL "cpu" OR NOT KILN_SANITIZE)
    kiln_add_test(faults@${device} "KILN_DEVICE=${device};${lone_rank}" test_faults)
  endif()
endforeach()
kiln_add_test(faults@mock "KILN_DEVICE=cuda:0;KILN_TEST_MOCK=1" test_faults)
