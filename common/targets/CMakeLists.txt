rh_library(targets rh_yaml rh_json)
