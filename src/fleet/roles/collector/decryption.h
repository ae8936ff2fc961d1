#pragma once

#include "fleet/roles/collector/options.h"
#include "fleet/roles/collector/store.h"
#include "fleet/schemes/private_key.h"

namespace penrose::collector {

// Fails, naming the file, if it is not the task's key.
std::unique_ptr<schemes::PrivateKey> LoadPrivateKey(const Options& options);

// Decrypts each sum, and quarantines those that no honest cohort could have produced. Under
// Paillier, one false ciphertext spoils its cohort's whole sum. A lie that keeps the totals right,
// to within the noise, goes unnoticed. The sum is never split to find the liar: its parts would be
// smaller than k.
std::vector<CohortResult> DecryptRelease(const protocol::Task& task, const schemes::PrivateKey& key,
                                         const protocol::Release& release);

}  // namespace penrose::collector
