penrose_room(crypto
  SOURCES aead.cc base64.cc bignum.cc blind_rsa.cc certificate.cc hash.cc hpke.cc openssl.cc
          paillier.cc paillier_encryptor.cc paillier_private_key.cc signature.cc slots.cc
  USES base
  PUBLIC OpenSSL::Crypto
  PRIVATE PkgConfig::NSS
  TESTS paillier_test.cc primitives_test.cc)
