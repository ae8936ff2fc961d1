#pragma once

#include "fleet/roles/collector/pool.h"
#include "present/table.h"

// The columns of a pool, which is one application or the whole fleet. `layout` must outlive the
// tables.
namespace penrose::dashboard {

// For the export's JSON, the page's data and the summary in text. It has no histograms.
present::Table<collector::Pool> PoolTable(const profile::Layout& layout);

// For CSV, which has a column for each figure that the other nests.
present::Table<collector::Pool> FlatPoolTable(const profile::Layout& layout);

// "12.5% ±0.3". The share is clipped to what is possible.
std::string ShareWithError(const collector::Estimate& estimate);
// "5000 ±4%".
std::string SpeedWithError(const collector::Speed& speed);

}  // namespace penrose::dashboard
