#include "common/base/text.h"
#include "fleet/dashboard/answers.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/dashboard/results_text.h"
#include "present/table.h"

namespace penrose::dashboard {
namespace {

using decisions::Change;
using decisions::Changes;
using decisions::Subject;

constexpr size_t kShownChanges = 40;

std::string ValueInWords(const Change& change, double value) {
  return change.kind == "speed" ? fmt::format("{:.0f}", value) : FormatShare(value);
}

present::Table<Change> ChangeTable() {
  return present::Table<Change>()
      .Add("name", "Application", &Change::name)
      .Add("gpu", "GPU", [](const Change& one) { return one.gpu.empty() ? Json() : Json(one.gpu); })
      .Add("first", "From", &Change::first)
      .Add("second", "To", &Change::second)
      .Add("kind", "Figure", &Change::kind)
      .ShownAs([](const Change& one) {
        return one.kind == "speed" ? "launches/s" : one.kind + " " + one.member;
      })
      .Add("member", "", &Change::member)
      .Add("first_value", "Was", &Change::first_value)
      .ShownAs([](const Change& one) { return ValueInWords(one, one.first_value); })
      .Add("second_value", "Is", &Change::second_value)
      .ShownAs([](const Change& one) { return ValueInWords(one, one.second_value); })
      .Add("change", "Change", &Change::change)
      .ShownAs([](const Change& one) {
        // The difference of two shares is that of the figures as they are written.
        const double points =
            (std::round(1000 * one.second_value) - std::round(1000 * one.first_value)) / 10;
        return fmt::format("{:+.1f} ±{:.1f} {}", one.kind == "speed" ? 100 * one.change : points,
                           100 * one.error, one.kind == "speed" ? "%" : "points");
      })
      .Add("error", "", &Change::error)
      .Add("driver", "Moved to", &Change::driver);
}

std::vector<Subject> SubjectsIn(const collector::Archive& archive, const Query& query,
                                const std::vector<protocol::Period>& periods) {
  std::vector<Subject> subjects = decisions::SubjectsOf(PoolResults(archive, periods));
  std::erase_if(subjects, [&](const Subject& one) { return !query.Keeps(one.name, one.gpu); });
  if (subjects.empty()) {
    Fail<NotReleased>("no such application{} was released in {}",
                      query.gpu().empty() ? "" : " on " + Excerpt(query.gpu()),
                      DescribeSpan(archive.task, periods));
  }
  return subjects;
}

std::string Describe(const Changes& changes, bool is_by_time) {
  if (changes.comparisons == 0) return "No application has results on both sides.\n";
  present::Table<Change> table = ChangeTable();
  if (is_by_time)
    table.InText({"name", "gpu", "kind", "first_value", "second_value", "change", "driver"});
  return fmt::format(
      "{} of {} found a change. Where nothing has changed, one search in {:.0f} "
      "finds any.\n\n{}",
      changes.found.size(), Count(changes.comparisons, "comparison"),
      1 / decisions::kFalseAlarmChance, table.ToText(changes.found, kShownChanges));
}

}  // namespace

Json ChangesToJson(const Changes& changes) {
  return {{"comparisons", changes.comparisons},
          {"false_alarm_chance", decisions::kFalseAlarmChance},
          {"changes", ChangeTable().ToJson(changes.found)}};
}

Answer AnswerChanges(const collector::Archive& archive, Query& query) {
  const protocol::Task& task = archive.task;
  std::string by = query.Take("by");
  if (by.empty()) by = "time";
  if (by != "time" && by != "gpu" && by != "driver")
    Fail<QueryError>("{} takes time, gpu or driver, not \"{}\"", query.Called("by"), Excerpt(by));
  query.RefuseUnknownFields();
  if (by != "time") query.RefuseComparedSpans();
  if (by == "gpu" && !query.gpu().empty())
    Fail<QueryError>("{} leaves one model, and so nothing to compare", query.Called("gpu"));
  const Spans spans = query.Spans(archive);
  Json json = SourceToJson(task, archive.provenance);
  json["by"] = by;
  Changes changes;
  std::string periods;
  if (by == "time") {
    if (spans.before.empty() || spans.after.empty())
      Fail<NotReleased>("a change needs a released period in each of two spans, and one has none");
    if (spans.before.back() >= spans.after.front())
      Fail<QueryError>("{} must end before {} starts", query.Called("before"),
                       query.Called("after"));
    const std::vector<Subject> before = SubjectsIn(archive, query, spans.before);
    changes = ChangesBetweenSpans(before, SubjectsIn(archive, query, spans.after));
    json.update(
        {{"before", SpanToJson(task, spans.before)}, {"after", SpanToJson(task, spans.after)}});
    periods = fmt::format("Before: {}.\nAfter: {}.", DescribeSpan(task, spans.before),
                          DescribeSpan(task, spans.after));
  } else {
    if (spans.pooled.empty()) Fail<NotReleased>("no period in this span was released");
    const std::vector<Subject> subjects = SubjectsIn(archive, query, spans.pooled);
    changes = by == "gpu" ? ChangesBetweenModels(subjects) : ChangesBetweenDrivers(subjects);
    json["span"] = SpanToJson(task, spans.pooled);
    periods = fmt::format("From {}.", DescribeSpan(task, spans.pooled));
  }
  json.update(ChangesToJson(changes));
  if (!changes.found.empty())
    periods =
        "A change is a lead: fused kernels or a larger batch also mean fewer launches.\n" + periods;
  return {std::move(json), fmt::format("{}\n{}\n{}", Describe(changes, by == "time"), periods,
                                       DescribeSource(task, archive.provenance))};
}

}  // namespace penrose::dashboard
