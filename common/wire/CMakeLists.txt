rh_library(wire rh_json)
