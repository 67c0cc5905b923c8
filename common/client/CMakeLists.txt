rh_library(client rh_plan rh_wire)
