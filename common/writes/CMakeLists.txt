rh_library(writes rh_plan)
