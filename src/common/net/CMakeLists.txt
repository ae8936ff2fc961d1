# Apart, so that the agent needs no server.
penrose_room(client
  SOURCES address.cc client.cc http.cc
  USES base
  PRIVATE CURL::libcurl)

penrose_room(net
  SOURCES metrics.cc monitoring.cc router.cc server.cc server_options.cc
  USES base client
  PRIVATE Boost::headers OpenSSL::SSL PkgConfig::PROMETHEUS
  TESTS net_test.cc)
