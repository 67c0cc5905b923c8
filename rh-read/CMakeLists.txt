rh_program(read rh_https rh_net rh_plan rh_readings rh_rmcp rh_sandbox rh_secret rh_service)
add_library(rh_ipmi ALIAS rh_read)  # for tests/unit/ipmi_test.cpp
