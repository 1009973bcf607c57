# A user's project, which finds an installed Kiln, or else builds the one in KILN_CHECKOUT.
cmake_minimum_required(VERSION 3.20)
project(consumer C)

if(KILN_CHECKOUT)
  include(FetchContent)
  FetchContent_Declare(kiln SOURCE_DIR "${KILN_CHECKOUT}")
  FetchContent_MakeAvailable(kiln)
else()
  find_package(kiln 0.1 REQUIRED)
endif()

add_executable(first first.c)
target_link_libraries(first PRIVATE kiln::kiln)
add_executable(kernels EXCLUDE_FROM_ALL kernels.c)
target_link_libraries(kernels PRIVATE kiln::kiln)
