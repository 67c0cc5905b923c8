rh_library(plansig rh_plan rh_secret OpenSSL::Crypto)
