#pragma once

#include "collector/results.h"

namespace penrose::dashboard {

// One row for each bin of each measured histogram of each application (RFC 4180). A name that a
// spreadsheet would run as a formula gets an apostrophe in front.
std::string ResultsToCsv(const collector::Results& results);

}  // namespace penrose::dashboard
