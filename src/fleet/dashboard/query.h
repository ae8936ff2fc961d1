#pragma once

#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// The periods from `first` to `last`, both included.
struct Span {
  protocol::Period first = 0;
  protocol::Period last = INT64_MAX;

  std::vector<protocol::Period> Among(const std::vector<protocol::Period>& periods) const;
};

// What a reader asks of the results, in a URL or on the command line; docs/designer/api.md has the
// words.
class Query {
 public:
  using Fields = std::map<std::string, std::string>;

  // Fails on a value that makes no sense. An empty value is as none. Errors put `prefix` before a
  // field's name.
  Query(Fields fields, const protocol::Task& task, std::string_view prefix = "");

  // Makes it ask for the readable periods, rather than all, unless it names any.
  void PreferReadable() { is_readable_ = is_readable_ || !names_periods_; }

  bool is_readable() const { return is_readable_; }
  const std::string& application() const { return application_; }
  // The names of the fields that mean nothing.
  const std::vector<std::string>& ignored() const { return ignored_; }

  std::vector<protocol::Period> Periods(const collector::Archive& archive) const;
  // The two spans to compare: by default, the halves of `pooled`, without an odd first period; or a
  // lone period and the one before.
  std::array<std::vector<protocol::Period>, 2> Compared(
      const collector::Archive& archive, const std::vector<protocol::Period>& pooled) const;
  // Leaves in `applications` the group and the rows that were asked for.
  collector::Results Narrow(collector::Results pooled) const;

 private:
  Span span_;
  std::optional<int64_t> last_;
  bool is_readable_ = false;
  bool names_periods_ = false;
  std::optional<Span> before_;
  std::optional<Span> after_;
  std::string application_;
  std::string gpu_;
  std::string group_;
  std::vector<std::string> ignored_;
};

}  // namespace penrose::dashboard
