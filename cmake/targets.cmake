add_custom_target(programs)

# Compiles the sources of each folder as one unit, so file-local names must be unique within a folder. The
# standard headers then cost once a folder, which makes a cold build and clang-tidy several times faster.
function(rh_compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RACKHANDS_BY_FOLDER} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# rh_library(NAME DEPENDENCY...): every source below this folder but main.cpp, as the library rh_NAME.
function(rh_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(sources)
    add_library(rh_${name} STATIC ${sources})
    rh_compile_by_folder(rh_${name})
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
