rh_library(users rh_base)
