rh_library(pins rh_base)
