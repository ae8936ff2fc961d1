#pragma once

#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// The periods from `first` to `last`, both included.
struct Span {
  protocol::Period first = 0;
  protocol::Period last = INT64_MAX;

  std::vector<protocol::Period> Among(const std::vector<protocol::Period>& periods) const;
};

// The periods that are pooled, and the two spans that are compared.
struct Spans {
  std::vector<protocol::Period> pooled;
  std::vector<protocol::Period> before;
  std::vector<protocol::Period> after;

  auto operator<=>(const Spans&) const = default;
};

// The reader has asked for something that makes no sense.
class QueryError : public Error {
 public:
  using Error::Error;
};

// The question is sound, but the results lack what would answer it.
class NotReleased : public Error {
 public:
  using Error::Error;
};

// What a reader asks of the results, in a URL or on the command line; docs/designer/api.md has the
// words.
class Query {
 public:
  using Fields = std::map<std::string, std::string>;

  // Fails with a QueryError. An empty value is as none. Errors put `prefix` before a field's name.
  Query(Fields fields, const collector::Archive& archive, std::string prefix = "");

  // For the fields of one route: gives the value, or nothing, and counts the field as used.
  std::string Take(const std::string& name);
  // As errors name the field.
  std::string Called(std::string_view name) const { return prefix_ + std::string(name); }

  // Makes it ask for the readable periods, rather than all, unless it names any.
  void PreferReadable() { is_readable_ = is_readable_ || !names_periods_; }

  bool is_readable() const { return is_readable_; }
  const std::string& gpu() const { return gpu_; }
  // Its name of today.
  const std::string& application() const { return application_; }
  // The names of the fields that have no effect on pooled results.
  std::vector<std::string> ignored() const;
  // Fails if a field has not been taken. A misspelt one would otherwise give another answer.
  void RefuseUnknownFields() const;
  // For answers that compare no spans.
  void RefuseComparedSpans() const;
  // Whether the application and the model are among those asked for.
  bool Keeps(std::string_view application, std::string_view gpu) const;

  std::vector<protocol::Period> Periods(const collector::Archive& archive) const;
  // By default the halves of the pooled periods are compared, without an odd first one; or a lone
  // period and the one before. If only one span is named, the other is the rest on its side.
  dashboard::Spans Spans(const collector::Archive& archive) const;
  // The one pool of the application and the model, each of which may be all. Fails if there is
  // none.
  const collector::Pool& Choose(const collector::Results& pooled) const;
  // One for each application, on the model or on all.
  std::vector<const collector::Pool*> Applications(const collector::Results& pooled) const;
  // Leaves in `applications` the group and the rows that were asked for.
  collector::Results Narrow(collector::Results pooled) const;

 private:
  // Those that nothing has taken.
  Fields fields_;
  std::string prefix_;
  Span span_;
  std::optional<int64_t> last_;
  bool is_readable_ = false;
  bool names_periods_ = false;
  std::optional<Span> before_;
  std::optional<Span> after_;
  std::string application_;
  std::string gpu_;
  std::string group_;
};

}  // namespace penrose::dashboard
