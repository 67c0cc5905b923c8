rh_program(read rh_https rh_json_repair rh_net rh_passwords rh_pins rh_readings rh_rmcp rh_sandbox rh_selection rh_server rh_users rh_writes)
add_library(rh_ipmi ALIAS rh_read)  # for tests/unit/ipmi_test.cpp
