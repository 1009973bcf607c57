# Example programs.

add_executable(kmeans kmeans.c)
target_link_libraries(kmeans PRIVATE kiln::kiln)
