rh_library(calls rh_plan rh_wire)
