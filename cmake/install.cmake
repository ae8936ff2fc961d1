# The component `full` is what `cmake --install` installs. `agent` is only installed by name, and
# has the agent's program in the full one's place.
set(deploy ${PROJECT_SOURCE_DIR}/deploy)
# The Debian packages whose code the programs hold.
set(compiled_in libarchive-dev libboost1.81-dev libcereal-dev libcli11-dev libiberty-dev libjs-chart.js nlohmann-json3-dev)

function(penrose_install component package program)
  set(part COMPONENT ${component} ${ARGN})
  install(TARGETS ${program} DESTINATION bin ${part})
  install(TARGETS penrose_probe penrose_nvtx DESTINATION lib/penrose ${part})
  if(TARGET penrose-pm-sampler)
    install(TARGETS penrose-pm-sampler DESTINATION lib/penrose ${part})
  endif()

  install(FILES ${PROJECT_BINARY_DIR}/man/${program}/penrose.1.gz DESTINATION share/man/man1 ${part})
  install(FILES ${deploy}/completion/penrose.bash DESTINATION share/bash-completion/completions
          RENAME penrose ${part})
  install(FILES ${deploy}/completion/penrose.zsh DESTINATION share/zsh/vendor-completions
          RENAME _penrose ${part})
  install(FILES ${deploy}/completion/penrose.fish DESTINATION share/fish/vendor_completions.d ${part})
  install(FILES README.md LICENSE  ${deploy}/debian/copyright DESTINATION share/doc/${package} ${part})
  install(DIRECTORY docs DESTINATION share/doc/${package} ${part})
  foreach(library ${compiled_in})
    install(FILES /usr/share/doc/${library}/copyright DESTINATION share/doc/${package}/notices
            RENAME ${library} OPTIONAL ${part})
  endforeach()

  install(FILES ${deploy}/sysusers.d/penrose-agent.conf DESTINATION lib/sysusers.d ${part})
  install(FILES ${deploy}/tmpfiles.d/penrose-agent.conf DESTINATION lib/tmpfiles.d ${part})
  install(DIRECTORY ${deploy}/helm ${deploy}/kubernetes DESTINATION share/penrose ${part})
  install(FILES ${deploy}/Containerfile DESTINATION share/penrose ${part})
  install(SCRIPT cmake/install_for_prefix.cmake ${part})
  install(CODE "
    penrose_install_for_prefix([[${deploy}/penrose-agent.service]] lib/systemd/system)
    penrose_install_for_prefix([[${deploy}/apptainer.sh]] share/penrose)
    penrose_install_for_prefix([[${deploy}/cdi.json]] share/penrose)
    penrose_install_for_prefix([[${deploy}/slurm-epilog.sh]] share/penrose)
    penrose_install_for_prefix([[${deploy}/slurm-task-prolog.sh]] share/penrose)" ${part})
endfunction()

penrose_install(agent penrose-agent penrose_agent_program EXCLUDE_FROM_ALL)
penrose_install(full penrose penrose)

if(TARGET penrose-mpi)
  install(TARGETS penrose-mpi DESTINATION lib/penrose COMPONENT full)
endif()
install(FILES ${deploy}/sysusers.d/penrose.conf DESTINATION lib/sysusers.d COMPONENT full)
install(CODE "penrose_install_for_prefix([[${deploy}/penrose@.service]] lib/systemd/system)" COMPONENT full)
install(FILES ${deploy}/nginx.conf ${deploy}/nginx-sign-in.conf ${deploy}/grafana.json ${deploy}/prometheus.yml ${deploy}/alerts.yml
        DESTINATION share/penrose COMPONENT full)
