cmake_minimum_required(VERSION 3.25)
project(rackhands VERSION 0.1.0 LANGUAGES CXX)

option(RACKHANDS_TESTS "Build the in-process tests" ON)
option(RACKHANDS_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/targets.cmake)
if(CMAKE_BUILD_TYPE MATCHES "^(Debug|None)$")  # for editing: a change rebuilds one file
  set(RACKHANDS_BY_FOLDER OFF)
else()
  set(RACKHANDS_BY_FOLDER ON)
endif()

find_package(Poco REQUIRED COMPONENTS Foundation Net NetSSL JSON)
find_package(Boost 1.81 CONFIG REQUIRED)  # only headers, for Describe
find_package(OpenSSL 3 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(SECCOMP_LIBRARY seccomp REQUIRED)

file(GLOB parts CONFIGURE_DEPENDS common/*/CMakeLists.txt policy/CMakeLists.txt rh-*/CMakeLists.txt
     mockups/CMakeLists.txt packaging/CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(RACKHANDS_TESTS)
  add_subdirectory(tests)
endif()
