rh_library(plan rh_targets)
