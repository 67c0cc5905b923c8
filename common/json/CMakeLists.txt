rh_library(json rh_base Poco::JSON)
