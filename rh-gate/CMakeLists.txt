rh_program(gate rh_audit rh_groups rh_plansig rh_policy rh_sandbox rh_selection rh_server)
