rh_library(base Boost::headers fmt::fmt Poco::Foundation)
