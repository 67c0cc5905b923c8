rh_library(secret rh_users)
