find_package(CLI11 REQUIRED)
rh_program(cli rh_audit rh_client rh_groups rh_launch rh_pins rh_policy rh_selection CLI11::CLI11)

add_custom_command(TARGET rh-cli POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink rh-cli ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rackhands)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rackhands TYPE BIN)
