rh_program(act rh_https rh_net rh_plansig rh_rmcp rh_sandbox rh_service)
