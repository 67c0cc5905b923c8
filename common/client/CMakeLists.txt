rh_library(client rh_calls rh_readings rh_writes)
