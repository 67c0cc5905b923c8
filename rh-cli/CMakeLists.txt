find_package(CLI11 REQUIRED)
find_library(LIBCSV csv REQUIRED)
rh_program(cli ${LIBCSV} rh_audit rh_client rh_groups rh_json_repair rh_launch rh_pins rh_policy rh_selection CLI11::CLI11)

add_custom_command(TARGET rh-cli POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink rh-cli ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rackhands)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rackhands TYPE BIN)
