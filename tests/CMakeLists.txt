find_package(GTest REQUIRED)

# unit/NAME_test.cpp tests the library rh_NAME.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.cpp)
add_executable(unit-tests ${unit_tests})
rh_compile_by_folder(unit-tests)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(unit-tests PRIVATE GTest::gtest_main)
foreach(source IN LISTS unit_tests)
  string(REGEX REPLACE ".*/(.*)_test\\.cpp" "rh_\\1" library ${source})
  target_link_libraries(unit-tests PRIVATE ${library})
endforeach()

add_executable(sandbox-probe probe/main.cpp)
set_target_properties(sandbox-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sandbox-probe PRIVATE rh_sandbox)

add_subdirectory(fuzz)
