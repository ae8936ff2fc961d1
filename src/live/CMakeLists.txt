penrose_room(live
  SOURCES budget.cc decoder.cc gpus.cc listener.cc meter.cc nvml_library.cc pm_sampling.cc
          probe_server.cc procfs.cc ring.cc session.cc
  USES base profile trace
  PRIVATE ${CMAKE_DL_LIBS}
  TESTS budget_test.cc session_test.cc)
