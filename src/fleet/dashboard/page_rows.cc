#include "fleet/dashboard/page_rows.h"

#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/dashboard/answers.h"
#include "fleet/dashboard/pool_table.h"
#include "fleet/dashboard/results_json.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::dashboard {
namespace {

using collector::Pool;

constexpr size_t kMostBinsOnPage = 200;

Json MeasuredByToJson(const Pool& pool, const profile::Layout& layout) {
  Json reports = Json::object();
  for (const profile::Histogram& histogram : layout.histograms()) {
    if (pool.MeasuredBy(histogram) != 0) reports[histogram.name] = pool.MeasuredBy(histogram);
  }
  return reports;
}

Json BinsToJson(const Pool& pool, const profile::Layout& layout, PageRows::Use use) {
  Json histograms = Json::object();
  for (const profile::Histogram& histogram : layout.histograms()) {
    // The page has the families and the speeds as figures, and their bins are many.
    if (histogram.size() > kMostBinsOnPage) continue;
    const bool is_wanted = use == PageRows::Use::kMain || histogram.name == "time" ||
                           histogram.name == "kernel_duration";
    if (!is_wanted || pool.MeasuredBy(histogram) == 0) continue;
    histograms[histogram.name] = {{"share", histogram.In(pool.shares)},
                                  {"error", histogram.In(pool.errors)}};
  }
  return histograms;
}

std::string MembersOf(Json object) {
  const std::string text = ToShortText(std::move(object));
  return text.substr(1, text.size() - 2);
}

}  // namespace

std::string ToShortText(Json data) {
  for (std::vector<Json*> left = {&data}; !left.empty();) {
    Json& json = *left.back();
    left.pop_back();
    if (json.is_number_float()) json = std::round(json.get<double>() * 1e6) / 1e6;
    if (!json.is_structured()) continue;
    for (Json& member : json) left.push_back(&member);
  }
  return std::string(Trim(ToText(data, -1)));
}

PageRows::PageRows(const collector::Results& results, Use use)
    : use_(use), span_(SpanToJson(results.task, results.periods)) {
  // Each with its name and model, which are null for all of them.
  std::vector<std::tuple<const Pool*, Json, Json>> pools;
  if (!results.applications.empty()) pools.emplace_back(&results.fleet, Json(), Json());
  for (const Pool& pool : results.by_gpu) pools.emplace_back(&pool, Json(), pool.gpu);
  for (const Pool& pool : results.by_name) pools.emplace_back(&pool, pool.name, Json());
  for (const Pool& pool : results.applications) pools.emplace_back(&pool, pool.name, pool.gpu);
  for (const Pool& pool : results.by_name) names_.push_back(pool.name);

  const profile::Layout& layout = results.task.layout();
  const present::Table<Pool> table = PoolTable(layout);
  rows_.resize(pools.size());
  std::vector<std::array<std::string, 3>> members(pools.size());
  ParallelFor(pools.size(), [&](size_t i) {
    const auto& [unbiased, name, gpu] = pools[i];
    Pool pool = WithValidShares(*unbiased, layout);
    Json more = {{"withheld", pool.withheld},
                 {"measured_by", MeasuredByToJson(pool, layout)},
                 {"pooled_periods", results.periods.size()}};
    if (use == Use::kMain) {
      const Pool modelled = decisions::AsModelled(*unbiased, results, layout);
      more["counted_share"] = decisions::CountedShare(pool);
      more["wall_time"] = {
          {"family", WallTimeToJson(decisions::Target::kFamily, modelled, layout)},
          {"hardware", WallTimeToJson(decisions::Target::kHardware, modelled, layout)}};
    }
    // Most families never ran.
    std::erase_if(pool.time_by_family,
                  [](const collector::Estimate& one) { return one.share == 0; });
    Json figures = table.ToJson(pool);
    figures.update(more);
    figures.erase("name");
    figures.erase("gpu");
    rows_[i].name = name.is_null() ? "" : pool.name;
    members[i] = {MembersOf({{"name", name}, {"gpu", gpu}}), MembersOf(std::move(figures)),
                  MembersOf({{"histograms", BinsToJson(pool, layout, use)}})};
  });
  // Most applications are on one model, and their two rows say the same.
  std::map<std::string_view, Piece> pieces;
  for (size_t i = 0; i < rows_.size(); ++i) {
    std::ranges::transform(members[i], rows_[i].members.begin(), [&](const std::string& text) {
      const auto [piece, is_new] = pieces.emplace(text, Piece{text_.size(), text.size()});
      if (is_new) text_ += text;
      return piece->second;
    });
  }
}

void PageRows::Append(const Row& row, bool has_details, std::string& list) const {
  const auto member = [&](size_t i) {
    return std::string_view(text_).substr(row.members.at(i).start, row.members.at(i).size);
  };
  list += fmt::format("{}{{{},{},{}}}", list.empty() ? "" : ",", member(0), member(1),
                      has_details ? member(2) : R"("histograms":null)");
}

std::string PageRows::ToText(const std::set<std::string>& detailed) const {
  std::string list;
  for (const Row& row : rows_) {
    const bool has_details = row.name.empty() || detailed.contains(row.name);
    if (has_details || use_ == Use::kMain) Append(row, has_details, list);
  }
  return fmt::format(R"({{"span":{},"names":{},"rows":[{}]}})", ToShortText(span_),
                     ToShortText(names_), list);
}

std::string PageRows::RowsOf(const std::string& name) const {
  std::string list;
  for (const Row& row : rows_) {
    if (row.name == name) Append(row, true, list);
  }
  return "[" + list + "]";
}

}  // namespace penrose::dashboard
