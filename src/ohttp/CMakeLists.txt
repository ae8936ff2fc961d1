penrose_room(ohttp
  SOURCES binary_http.cc encapsulation.cc key_config.cc
  USES base crypto
  TESTS ohttp_test.cc)
