rh_program(gate rh_audit rh_plansig rh_policy rh_sandbox rh_service)
