rh_library(sandbox rh_base ${SECCOMP_LIBRARY})

# The lists in policy/syscalls/ go into the programs as they stand.
foreach(role IN ITEMS reader gate actor worker mcp)
  set(list ${PROJECT_SOURCE_DIR}/policy/syscalls/${role}.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(READ ${list} ${role})
endforeach()
file(CONFIGURE OUTPUT syscall_lists.inc @ONLY CONTENT [[
R"list(@reader@)list", R"list(@gate@)list", R"list(@actor@)list", R"list(@worker@)list", R"list(@mcp@)list"
]])
target_include_directories(rh_sandbox PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
