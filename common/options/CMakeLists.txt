rh_library(options rh_base)
