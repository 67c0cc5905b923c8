rh_library(service rh_options rh_targets rh_users rh_wire)
