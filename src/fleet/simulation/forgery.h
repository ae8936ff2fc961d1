#pragma once

#include "fleet/protocol/report.h"

namespace penrose::simulation {

// What a dishonest owner sends in place of its histograms.
enum class Forgery : uint8_t {
  // Random bytes in a report of the right form.
  kJunk,
  // A thousand times its values, sealed and proved as usual.
  kOversized,
  // Ten reports' worth of time moved from the last class to the first, so that every total stays
  // right. Its proof, if the scheme has any, is made up.
  kFalseProof,
};
inline constexpr std::array kForgeries = {Forgery::kJunk, Forgery::kOversized,
                                          Forgery::kFalseProof};

// Replaces the sealed parts of an honest report of `profile`. It must then be signed again.
void Forge(const protocol::Task& task, const profile::Profile& profile, Forgery forgery,
           Random& random, protocol::Report& report);

}  // namespace penrose::simulation
