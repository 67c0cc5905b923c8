rh_library(readings rh_json)
