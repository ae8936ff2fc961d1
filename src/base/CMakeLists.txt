penrose_room(base
  SOURCES bytes.cc clock.cc files.cc json.cc log.cc parallel.cc process.cc random.cc settings.cc
          text.cc
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE spdlog::spdlog tomlplusplus::tomlplusplus
  TESTS base_test.cc)
