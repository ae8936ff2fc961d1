penrose_room(net
  SOURCES address.cc client.cc http.cc router.cc server.cc
  USES base
  PRIVATE Boost::headers CURL::libcurl OpenSSL::SSL
  TESTS net_test.cc)
