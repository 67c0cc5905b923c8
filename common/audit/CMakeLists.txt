rh_library(audit rh_actions)
