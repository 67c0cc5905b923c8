rh_library(plan rh_targets rh_json)
