rh_library(launch rh_calls rh_options rh_writes)
