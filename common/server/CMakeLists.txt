rh_library(server rh_calls rh_service Threads::Threads)
