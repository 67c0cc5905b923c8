rh_library(json_repair rh_json)
