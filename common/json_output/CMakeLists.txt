rh_library(json_output rh_json)
