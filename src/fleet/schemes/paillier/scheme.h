#pragma once

#include "fleet/schemes/paillier/public_key.h"
#include "fleet/schemes/scheme.h"

namespace penrose::schemes::paillier {

// Paillier-3072 with 76 signed slots of 40 bits in each ciphertext. It accepts any ciphertexts in
// range, so one false report can spoil or alter its cohort's sum.
const SchemeType& Type();

PublicKeyParts ToParts(const PublicKey& key);
PublicKey FromParts(const PublicKeyParts& parts);

}  // namespace penrose::schemes::paillier
