rh_program(mcp rh_client rh_json_repair rh_launch rh_sandbox)
