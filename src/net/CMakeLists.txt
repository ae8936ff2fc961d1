penrose_room(net
  SOURCES address.cc client.cc http.cc metrics.cc monitoring.cc router.cc server.cc
          server_options.cc
  USES base
  PRIVATE Boost::headers CURL::libcurl OpenSSL::SSL PkgConfig::PROMETHEUS
  TESTS net_test.cc)
