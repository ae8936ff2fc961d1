# These two are apart, so that the agent needs nothing of the fleet's servers.
penrose_room(client
  SOURCES address.cc client.cc http.cc scrape.cc
  USES base
  PRIVATE CURL::libcurl)

penrose_room(metrics
  SOURCES metrics.cc plain_server.cc router.cc
  USES base client
  PRIVATE Boost::headers PkgConfig::PROMETHEUS)

penrose_room(net
  SOURCES failed_logins.cc monitoring.cc peer_probe.cc rate_limiter.cc server.cc server_options.cc
  USES base client metrics
  PRIVATE Boost::headers OpenSSL::SSL
  TESTS net_test.cc)
