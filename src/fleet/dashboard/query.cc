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
    Fail(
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
  if (span.last < span.first) Fail("the span from {} to {} ends before it starts", from, to);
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
  return {std::ranges::lower_bound(periods, first), std::ranges::upper_bound(periods, last)};
}

Query::Query(Fields fields, const protocol::Task& task, std::string_view prefix) {
  const auto take = [&fields](const std::string& name) {
    auto field = fields.extract(name);
    return field.empty() ? "" : std::move(field.mapped());
  };
  const auto called = [prefix](std::string_view name) { return fmt::format("{}{}", prefix, name); };
  const std::string from = take("from");
  const std::string to = take("to");
  const std::string last = take("last");
  span_ = ParseSpan({called("from"), called("to")}, from, to, task);
  names_periods_ = !from.empty() || !to.empty() || !last.empty();
  is_readable_ = last == "auto";
  if (!last.empty() && !is_readable_ && last != "all") {
    last_ = ParseInteger(last);
    if (last_.value_or(0) < 1) {
      Fail("{} takes a whole number from 1, or auto or all, not \"{}\"", called("last"),
           Excerpt(last));
    }
  }
  before_ = ParseRange(called("before"), take("before"), task);
  after_ = ParseRange(called("after"), take("after"), task);
  application_ = take("application");
  gpu_ = take("gpu");
  group_ = take("group");
  if (!group_.empty() && group_ != "application" && group_ != "gpu")
    Fail("{} takes application or gpu, not \"{}\"", called("group"), Excerpt(group_));
  if ((group_ == "application" && !gpu_.empty()) || (group_ == "gpu" && !application_.empty())) {
    Fail("{} {} pools all that {} would choose among", called("group"), group_,
         called(group_ == "gpu" ? "application" : "gpu"));
  }
  for (const auto& [name, value] : fields) ignored_.push_back(name);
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

std::array<std::vector<Period>, 2> Query::Compared(const collector::Archive& archive,
                                                   const std::vector<Period>& pooled) const {
  const ptrdiff_t half = std::ssize(pooled) / 2;
  const auto middle = pooled.end() - half;
  std::array<std::vector<Period>, 2> spans = {{{middle - half, middle}, {middle, pooled.end()}}};
  if (pooled.size() == 1) {
    spans[1] = pooled;
    const auto own = std::ranges::lower_bound(archive.periods, pooled[0]);
    if (own != archive.periods.begin()) spans[0] = {*(own - 1)};
  }
  if (before_) spans[0] = before_->Among(archive.periods);
  if (after_) spans[1] = after_->Among(archive.periods);
  return spans;
}

collector::Results Query::Narrow(collector::Results pooled) const {
  if (group_ == "application") pooled.applications = pooled.by_name;
  if (group_ == "gpu") pooled.applications = pooled.by_gpu;
  std::erase_if(pooled.applications, [this](const collector::Pool& pool) {
    return (!application_.empty() && pool.name != application_) ||
           (!gpu_.empty() && !EqualsIgnoringCase(pool.gpu, gpu_));
  });
  return pooled;
}

}  // namespace penrose::dashboard
