#pragma once

#include "fleet/roles/collector/results.h"

// Tables as in RFC 4180. A name that a spreadsheet would run as a formula gets an apostrophe in
// front.
namespace penrose::dashboard {

// One row for each bin of each measured histogram of each pool.
std::string BinsToCsv(std::span<const collector::Pool> pools, const profile::Layout& layout);

// One row for each application. What was not measured is an empty cell.
std::string ApplicationsToCsv(const collector::Results& results);

}  // namespace penrose::dashboard
