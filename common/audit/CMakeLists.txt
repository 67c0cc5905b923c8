rh_library(audit rh_json)
