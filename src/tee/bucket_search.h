#pragma once

#include "tee/ddp.h"

// Tries numbers of GPUs and bucket sizes for a training, and recommends a size for each number.
namespace penrose::tee {

// What is left empty gets the usual values. The current cap is always tried.
struct SettingsToTry {
  std::vector<int64_t> gpus;
  std::vector<double> caps_mb;
};

struct Setting {
  int64_t gpus = 0;
  Cap cap;
  // An iteration without confidential mode, and with it.
  Iteration ordinary;
  Iteration secure;
  // Beside an ordinary iteration with the current buckets.
  double slowdown = 0;
};

struct Recommendation {
  Setting setting;
  bool is_current = false;
  double current_slowdown = 0;
};

// The result of `tee ddp`.
struct BucketSearch {
  Training training;
  Preset preset;
  // By number of GPUs, and then by cap.
  std::vector<Setting> settings;
  std::vector<Recommendation> recommendations;
};

BucketSearch SearchBuckets(const Training& training, const Preset& preset, SettingsToTry tried);

}  // namespace penrose::tee
