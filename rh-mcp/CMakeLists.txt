rh_program(mcp rh_client rh_launch rh_sandbox)
