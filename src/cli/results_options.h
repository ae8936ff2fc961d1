#pragma once

#include "cli/command.h"
#include "fleet/dashboard/answers.h"

namespace penrose::cli {

// The options of every command that reads a collector's results.
struct ResultsOptions {
  std::string dir = ".";
  dashboard::Query::Fields fields;
  bool json = false;

  // `default_periods` is as in "all".
  void Declare(Command command, std::string_view default_periods);

  // Gives `use` the results and the query. What makes no sense in the query is a UsageError.
  void Open(const std::function<void(const collector::Archive&, dashboard::Query&)>& use) const;
  // The same for the readable periods, unless others are named. Prints the answer.
  void Print(const std::function<dashboard::Answer(const collector::Archive&, dashboard::Query&)>&
                 answer) const;
};

}  // namespace penrose::cli
