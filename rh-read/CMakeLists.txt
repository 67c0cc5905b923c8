rh_program(read rh_https rh_net rh_plan rh_readings rh_rmcp rh_sandbox rh_secret rh_service)
