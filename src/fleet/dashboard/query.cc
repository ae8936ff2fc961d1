#include "fleet/dashboard/query.h"

#include <ctime>

#include "common/base/text.h"

namespace penrose::dashboard {
namespace {

using protocol::Period;

// "2026-01-31", or that with "T08:00" or "T08:00:00", and then with or without "Z".
std::optional<UnixSeconds> ParseUtc(std::string_view text) {
  constexpr std::string_view kMidnight = "1970-01-01T00:00:00Z";
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (text.size() != 10 && text.size() != 16 && text.size() != 19) return std::nullopt;
  const std::string whole = std::string(text) + std::string(kMidnight.substr(text.size()));
  std::tm parts{};
  if (strptime(whole.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) return std::nullopt;
  const UnixSeconds time = timegm(&parts);
  // The 31st of February comes back as another day.
  return time >= 0 && FormatUtc(time) == whole ? std::optional(time) : std::nullopt;
}

// A date as an end includes that day; a time as an end is the first instant that is left out.
Period ParseEnd(std::string_view name, std::string_view text, const protocol::Task& task,
                bool is_last) {
  if (const std::optional<int64_t> period = ParseInteger(text); period && *period >= 0)
    return *period;
  const std::optional<UnixSeconds> time = ParseUtc(text);
  if (!time) {
    Fail<QueryError>(
        "{} takes a period's number, or a date or time in UTC such as 2026-01-31 or "
        "2026-01-31T08:00, not \"{}\"",
        name, Excerpt(text));
  }
  const int64_t length = Contains(text, "T") ? 0 : protocol::kDaySeconds;
  return (is_last ? *time + length - 1 : *time) / task.parameters().period_seconds;
}

Span ParseSpan(std::array<std::string, 2> names, std::string_view from, std::string_view to,
               const protocol::Task& task) {
  Span span;
  if (!from.empty()) span.first = ParseEnd(names[0], from, task, false);
  if (!to.empty()) span.last = ParseEnd(names[1], to, task, true);
  if (span.last < span.first)
    Fail<QueryError>("the span from {} to {} ends before it starts", from, to);
  return span;
}

// "FROM..TO", or one day or period.
std::optional<Span> ParseRange(const std::string& name, std::string_view text,
                               const protocol::Task& task) {
  if (text.empty()) return std::nullopt;
  const size_t dots = text.find("..");
  return ParseSpan({name, name}, text.substr(0, dots),
                   dots == kNowhere ? text : text.substr(dots + 2), task);
}

}  // namespace

std::vector<Period> Span::Among(const std::vector<Period>& periods) const {
  if (last < first) return {};
  return {std::ranges::lower_bound(periods, first), std::ranges::upper_bound(periods, last)};
}

Query::Query(Fields fields, const collector::Archive& archive, std::string prefix)
    : fields_(std::move(fields)), prefix_(std::move(prefix)) {
  const protocol::Task& task = archive.task;
  const std::string from = Take("from");
  const std::string to = Take("to");
  const std::string last = Take("last");
  span_ = ParseSpan({Called("from"), Called("to")}, from, to, task);
  names_periods_ = !from.empty() || !to.empty() || !last.empty();
  is_readable_ = last == "auto";
  if (!last.empty() && !is_readable_ && last != "all") {
    last_ = ParseInteger(last);
    if (last_.value_or(0) < 1) {
      Fail<QueryError>("{} takes a whole number from 1, or auto or all, not \"{}\"", Called("last"),
                       Excerpt(last));
    }
  }
  before_ = ParseRange(Called("before"), Take("before"), task);
  after_ = ParseRange(Called("after"), Take("after"), task);
  if (const std::string as_of = Take("as_of"); !as_of.empty()) {
    const Period last_known = ParseEnd(Called("as_of"), as_of, task, true);
    span_.last = std::min(span_.last, last_known);
    for (std::optional<Span>* span : {&before_, &after_}) {
      if (*span) (*span)->last = std::min((*span)->last, last_known);
    }
  }
  application_ = Take("application");
  if (archive.former_names.contains(application_))
    application_ = archive.former_names.at(application_);
  gpu_ = Take("gpu");
  group_ = Take("group");
  if (!group_.empty() && group_ != "application" && group_ != "gpu")
    Fail<QueryError>("{} takes application or gpu, not \"{}\"", Called("group"), Excerpt(group_));
  if ((group_ == "application" && !gpu_.empty()) || (group_ == "gpu" && !application_.empty())) {
    Fail<QueryError>("{} {} pools all that {} would choose among", Called("group"), group_,
                     Called(group_ == "gpu" ? "application" : "gpu"));
  }
}

std::string Query::Take(const std::string& name) {
  auto field = fields_.extract(name);
  return field.empty() ? "" : std::move(field.mapped());
}

std::vector<std::string> Query::ignored() const {
  std::vector<std::string> names;
  if (before_) names.emplace_back("before");
  if (after_) names.emplace_back("after");
  for (const auto& [name, value] : fields_) names.push_back(name);
  return names;
}

void Query::RefuseUnknownFields() const {
  if (!fields_.empty())
    Fail<QueryError>("there is no parameter \"{}\" here", Excerpt(fields_.begin()->first));
}

void Query::RefuseComparedSpans() const {
  if (before_ || after_) {
    Fail<QueryError>("{} and {} are only for changes by time, and for the dashboard",
                     Called("before"), Called("after"));
  }
}

bool Query::Keeps(std::string_view application, std::string_view gpu) const {
  return (application_.empty() || application == application_) &&
         (gpu_.empty() || EqualsIgnoringCase(gpu, gpu_));
}

std::vector<Period> Query::Periods(const collector::Archive& archive) const {
  std::vector<Period> periods = span_.Among(archive.periods);
  if (is_readable_) {
    collector::Archive within = archive;
    within.periods = periods;
    return ReadablePeriods(within);
  }
  if (last_ && *last_ < std::ssize(periods)) periods.erase(periods.begin(), periods.end() - *last_);
  return periods;
}

Spans Query::Spans(const collector::Archive& archive) const {
  const std::vector<Period> pooled = Periods(archive);
  const ptrdiff_t half = std::ssize(pooled) / 2;
  const auto middle = pooled.end() - half;
  dashboard::Spans spans = {pooled, {middle - half, middle}, {middle, pooled.end()}};
  if (pooled.size() == 1) {
    spans.after = pooled;
    const auto own = std::ranges::lower_bound(archive.periods, pooled[0]);
    if (own != archive.periods.begin()) spans.before = {*(own - 1)};
  }
  if (before_) spans.before = before_->Among(archive.periods);
  if (after_) spans.after = after_->Among(archive.periods);
  if (!after_ && before_ && !spans.before.empty())
    spans.after = Span{.first = spans.before.back() + 1}.Among(pooled);
  if (!before_ && after_ && !spans.after.empty())
    spans.before = Span{.last = spans.after.front() - 1}.Among(pooled);
  return spans;
}

std::vector<const collector::Pool*> Query::Applications(const collector::Results& pooled) const {
  std::vector<const collector::Pool*> pools;
  for (const collector::Pool& pool : gpu_.empty() ? pooled.by_name : pooled.applications) {
    if (Keeps(pool.name, pool.gpu)) pools.push_back(&pool);
  }
  return pools;
}

const collector::Pool& Query::Choose(const collector::Results& pooled) const {
  if (!application_.empty()) {
    if (const auto pools = Applications(pooled); !pools.empty()) return *pools.front();
  } else if (gpu_.empty() && !pooled.applications.empty()) {
    return pooled.fleet;
  }
  for (const collector::Pool& pool : pooled.by_gpu) {
    if (application_.empty() && Keeps(pool.name, pool.gpu)) return pool;
  }
  Fail<NotReleased>("nothing was released for {}{} in these periods",
                    application_.empty() ? "the fleet" : Excerpt(application_),
                    gpu_.empty() ? "" : " on " + Excerpt(gpu_));
}

collector::Results Query::Narrow(collector::Results pooled) const {
  if (group_ == "application") pooled.applications = pooled.by_name;
  if (group_ == "gpu") pooled.applications = pooled.by_gpu;
  std::erase_if(pooled.applications,
                [this](const collector::Pool& pool) { return !Keeps(pool.name, pool.gpu); });
  return pooled;
}

}  // namespace penrose::dashboard
