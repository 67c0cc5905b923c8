add_custom_target(programs)

# rh_library(NAME DEPENDENCY...): every source below this folder but main.cpp, as the library rh_NAME.
function(rh_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(sources)
    add_library(rh_${name} STATIC ${sources})
    target_link_libraries(rh_${name} PUBLIC ${ARGN})
  else()
    add_library(rh_${name} INTERFACE)
    target_link_libraries(rh_${name} INTERFACE ${ARGN})
  endif()
endfunction()

# rh_program(NAME DEPENDENCY...): main.cpp as the program rh-NAME. The rest of the folder is the library
# rh_NAME, so that tests can link it.
function(rh_program name)
  rh_library(${name} ${ARGN})
  add_executable(rh-${name} main.cpp)
  target_link_libraries(rh-${name} PRIVATE rh_${name})
  add_dependencies(programs rh-${name})
  install(TARGETS rh-${name})
endfunction()
