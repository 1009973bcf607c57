# libFuzzer targets, as `make fuzz` builds them. This is a project of its own, since it needs clang: it compiles the
# parsers again with coverage, and takes the rest of Kiln from KILN_OBJECTS, which `make sanitize` has built.
cmake_minimum_required(VERSION 3.20)
project(kiln_fuzz LANGUAGES C)

set(KILN_OBJECTS "" CACHE FILEPATH "libkiln_objects.a, built with the same sanitizers")
set(KILN_COVERED "formula/*.c;io/*.c;runtime/disk_cache.c;user/kernel.c;user/signature.c;user/source.c;product/einsum.c"
    CACHE STRING "The sources whose coverage guides the search")

get_filename_component(root ../.. ABSOLUTE)
list(TRANSFORM KILN_COVERED PREPEND "${root}/src/" OUTPUT_VARIABLE patterns)
file(GLOB parsers CONFIGURE_DEPENDS ${patterns})
list(FILTER parsers EXCLUDE REGEX "/io/(dlpack|print)[^/]*$")

include_directories("${root}/src" "${root}/include")
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-std=c11 -O1 -gline-tables-only -ffp-contract=off -fno-omit-frame-pointer
                    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined LINKER:--wrap=compile,--wrap=fsync)
add_library(parsers OBJECT ${parsers} support.c)

foreach(target formula npy mtx safetensors gguf cache others)
  add_executable(fuzz_${target} ${target}.c)
  target_link_libraries(fuzz_${target} PRIVATE parsers "${KILN_OBJECTS}" z m)
endforeach()
