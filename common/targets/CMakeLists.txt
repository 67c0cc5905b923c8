rh_library(targets rh_actions rh_yaml)
