#pragma once

#include "common/crypto/paillier_private_key.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/collector/store.h"

namespace penrose::collector {

// Fails, naming the file, if it is not the task's key.
crypto::PaillierPrivateKey LoadPrivateKey(const Options& options);

// Decrypts each sum, and quarantines those that no honest cohort could have produced. One false
// ciphertext spoils its cohort's whole sum. A lie that keeps the totals right, to within the noise,
// goes unnoticed. The sum is never split to find the liar: its parts would be smaller than k.
std::vector<CohortResult> DecryptRelease(const protocol::Task& task,
                                         const crypto::PaillierPrivateKey& key,
                                         const protocol::Release& release);

}  // namespace penrose::collector
