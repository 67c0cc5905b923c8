rh_library(actions rh_json)
