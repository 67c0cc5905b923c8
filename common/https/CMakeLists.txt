rh_library(https rh_base Poco::NetSSL Poco::Net OpenSSL::SSL)
