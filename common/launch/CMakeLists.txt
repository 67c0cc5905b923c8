rh_library(launch rh_options rh_targets rh_wire)
