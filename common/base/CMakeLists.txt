rh_library(base fmt::fmt Poco::Foundation)
