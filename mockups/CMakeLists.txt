# Never rh_https: the client and the mock must not share a mistake.
rh_library(mock rh_json_output rh_json_repair Poco::Net OpenSSL::SSL Threads::Threads)
add_executable(rh-mock main.cpp)
target_link_libraries(rh-mock PRIVATE rh_mock)
add_dependencies(programs rh-mock)
