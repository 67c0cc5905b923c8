rh_library(rmcp rh_base OpenSSL::Crypto)
