rh_library(yaml rh_base yaml-cpp)
