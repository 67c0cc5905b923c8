rh_library(groups rh_users)
