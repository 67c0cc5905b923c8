rh_library(passwords rh_secret rh_targets)
