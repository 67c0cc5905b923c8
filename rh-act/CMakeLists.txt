rh_program(act rh_https rh_json_repair rh_net rh_passwords rh_pins rh_plansig rh_rmcp rh_sandbox rh_service)
