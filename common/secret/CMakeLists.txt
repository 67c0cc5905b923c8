rh_library(secret rh_targets)
