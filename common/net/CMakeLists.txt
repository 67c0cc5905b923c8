rh_library(net rh_base)
