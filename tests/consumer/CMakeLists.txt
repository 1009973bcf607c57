# A user's project, which finds an installed Kiln.
cmake_minimum_required(VERSION 3.20)
project(consumer C)

find_package(kiln 0.1 REQUIRED)
add_executable(first first.c)
target_link_libraries(first PRIVATE kiln::kiln)
