rh_library(policy rh_plan rh_users)
