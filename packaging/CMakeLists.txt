# Services name /usr/bin; at another prefix that is rewritten as they are installed.
file(GLOB units CONFIGURE_DEPENDS *.service *.socket)
install(FILES ${units} DESTINATION lib/systemd/system)
install(CODE "set(bindir ${CMAKE_INSTALL_BINDIR})")
install(CODE [[
  cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  foreach(name IN ITEMS rh-read rh-gate rh-act rackhands-notify)
    set(unit "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/systemd/system/${name}.service")
    file(READ "${unit}" text)
    string(REGEX REPLACE "ExecStart=\"?[^\n]*/(rh-[a-z]+)\"?" "ExecStart=\"${bindir}/\\1\"" text "${text}")
    file(WRITE "${unit}" "${text}")
  endforeach()
]])
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME rackhands.conf)
install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME rackhands.conf)
install(DIRECTORY etc/ ${PROJECT_SOURCE_DIR}/policy/examples/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(DIRECTORY prometheus notify DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
install(FILES logrotate.conf DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ ${PROJECT_SOURCE_DIR}/policy/syscalls DESTINATION ${CMAKE_INSTALL_DOCDIR})

find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(WARNING "lowdown is not installed, so there will be no man pages")
  return()
endif()

# A man page is a page of docs/ under a NAME section, so that the two cannot disagree.
function(man_page name section page about)
  set(source ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.${section})
  add_custom_command(
    OUTPUT ${output} DEPENDS ${source} VERBATIM
    COMMAND sed -e "1s/.*/# NAME\\n\\n${name} - ${about}\\n\\n# DESCRIPTION/" ${source} > ${output}.md
    COMMAND ${LOWDOWN} -s -Tman --out-no-smarty -M title=${name} -M section=${section} -M source=rackhands -o ${output} ${output}.md)
  add_custom_target(man-${name} ALL DEPENDS ${output})
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

man_page(rackhands 1 commands "read server BMCs, and change them through an audited plan")
man_page(rh-cli 1 commands "the program behind the rackhands command")
man_page(rh-mcp 1 mcp "the MCP server of rackhands")
man_page(rackhands-targets 5 targets "targets.yaml, the list of BMCs")
man_page(rackhands-policy 5 policy "policy.yaml, who may write what")
man_page(rh-read 8 daemons "the rackhands daemon that reads BMCs")
man_page(rh-gate 8 daemons "the rackhands daemon that decides and audits writes")
man_page(rh-act 8 daemons "the rackhands daemon that carries out signed plans")
