# Example programs.

add_executable(kmeans kmeans.c)
target_link_libraries(kmeans PRIVATE kiln::kiln)

add_executable(asian_option asian_option.c)
target_link_libraries(asian_option PRIVATE kiln::kiln m)

add_executable(pagerank pagerank.c)
target_link_libraries(pagerank PRIVATE kiln::kiln)

add_executable(graph_attention graph_attention.c)
target_link_libraries(graph_attention PRIVATE kiln::kiln m)

add_executable(pricing_service pricing_service.c)
target_link_libraries(pricing_service PRIVATE kiln::kiln Threads::Threads m)

foreach(example greeks wave_inversion stencil tiled_matmul flash_attention split_k)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE kiln::kiln m)
endforeach()

foreach(example gpt2 gpt2_train llama resnet)
  add_executable(${example} models/${example}.c)
  target_link_libraries(${example} PRIVATE kiln::kiln)
endforeach()

if(MPI_C_FOUND)
  add_executable(gpt2_train_mpi models/gpt2_train.c)
  target_compile_definitions(gpt2_train_mpi PRIVATE WITH_MPI)
  target_link_libraries(gpt2_train_mpi PRIVATE kiln::kiln MPI::MPI_C)
  foreach(example monte_carlo_mpi pagerank_mpi)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE kiln::kiln MPI::MPI_C m)
  endforeach()
endif()
