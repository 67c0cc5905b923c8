add_custom_target(fuzzers)
add_library(fuzz_entry OBJECT EXCLUDE_FROM_ALL entry.cpp)

# rh_fuzzer(NAME DEPENDENCY...): NAME.cpp as the program fuzz-NAME, whose seeds are in corpus/NAME/.
function(rh_fuzzer name)
  add_executable(fuzz-${name} ${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE fuzz_entry ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  # Without clang they are not built, but still listed for clang-tidy.
  set_target_properties(fuzz-${name} PROPERTIES EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(fuzzers fuzz-${name})
endfunction()

rh_fuzzer(frames rh_audit rh_json_repair rh_wire)
rh_fuzzer(plans rh_calls)
rh_fuzzer(policy rh_policy)
rh_fuzzer(targets rh_selection)
rh_fuzzer(jsonrpc rh_mcp)
rh_fuzzer(rmcp rh_rmcp)
rh_fuzzer(ipmi_records rh_read)
