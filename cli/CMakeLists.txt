# The kiln command. It uses only the public API.

add_executable(kiln_cli main.c eval.c info.c results.c)
set_target_properties(kiln_cli PROPERTIES OUTPUT_NAME kiln)
target_link_libraries(kiln_cli PRIVATE kiln)
