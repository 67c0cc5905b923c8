rh_library(selection rh_targets)
