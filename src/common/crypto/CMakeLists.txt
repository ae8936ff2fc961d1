penrose_room(crypto
  USES base
  PUBLIC OpenSSL::Crypto
  PRIVATE PkgConfig::NSS)
