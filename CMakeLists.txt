cmake_minimum_required(VERSION 3.20)
project(kiln VERSION 0.1.0 LANGUAGES C DESCRIPTION "Lazy arrays, fused into kernels for CPU, CUDA and OpenCL")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" kiln_is_top_level)
option(KILN_PROGRAMS "Build the kiln command and the examples" ${kiln_is_top_level})
option(KILN_TESTS "Build the tests, which need cmocka" OFF)
option(KILN_WERROR "Treat warnings as errors" OFF)
set(KILN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(kiln_is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES) # for Kiln's folders, leaving the parent's alone
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Contraction into FMA would make a result depend on what it was fused with.
add_compile_options(-Wall -Wextra $<$<C_COMPILER_ID:GNU>:-Wshadow=local> -ffp-contract=off $<$<BOOL:${KILN_WERROR}>:-Werror>)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11) # whose warnings of these are false
  add_compile_options(-Wno-missing-field-initializers -Wno-maybe-uninitialized)
elseif(CMAKE_C_COMPILER_ID STREQUAL "Clang") # loops join conditions with |, and some have no vector form
  add_compile_options(-Wno-bitwise-conditional-parentheses -Wno-pass-failed)
endif()
add_compile_definitions(_GNU_SOURCE)
if(KILN_SANITIZE)
  add_compile_options(-fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()

add_subdirectory(src)
if(SKBUILD AND kiln_is_top_level) # building the Python package
  add_subdirectory(python)
  return()
endif()

if(KILN_PROGRAMS OR KILN_TESTS)
  find_package(MPI QUIET COMPONENTS C) # only for examples and tests
  add_subdirectory(cli)
  add_subdirectory(examples)
endif()
include(cmake/install.cmake)
if(kiln_is_top_level)
  include(cmake/package.cmake)
endif()
if(KILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
