#include <fmt/format.h>

#include <cmath>

#include "common/base/text.h"
#include "present/page.h"
#include "tee/report/report.h"
#include "tee/report/shared_tables.h"

namespace penrose::tee {
namespace {

using present::Table;

constexpr double kPlotColumns = 30;

int64_t Rounded(double value) { return std::llround(std::min(value, 0x1p62)); }

std::string CapText(Cap cap) { return cap ? fmt::format("{}", *cap) : "as recorded"; }

// The training with its current buckets.
struct ModelRow {
  explicit ModelRow(const Training& source) : training(&source) {
    for (const Gradient& bucket : FormBuckets(source, CurrentCap(source))) {
      elements += bucket.elements;
      bucket_elements.push_back(bucket.elements);
      bucket_bytes.push_back(bucket.elements * source.element_bytes);
    }
  }

  const Training* training;
  int64_t elements = 0;
  std::vector<int64_t> bucket_elements;
  std::vector<int64_t> bucket_bytes;
};

// A trace gives sizes in bytes, and no counts of elements.
Table<ModelRow> ModelTable() {
  using Row = ModelRow;
  return Table<Row>()
      .Add("name", "", [](const Row& row) { return row.training->name; })
      .Add("compute_ns", "", [](const Row& row) { return Rounded(row.training->compute_ns); })
      .Add("compute_source", "", [](const Row& row) { return row.training->compute_source; })
      .Add("link_gb_per_s", "", [](const Row& row) { return 1 / row.training->link.ns_per_byte; })
      .Add("bucket_cap_mb", "", [](const Row& row) { return CurrentCap(*row.training); })
      .Add("bucket_bytes", "", &Row::bucket_bytes)
      .Add("gradient_bytes", "",
           [](const Row& row) { return row.elements * row.training->element_bytes; })
      .Add("parameters", "",
           [](const Row& row) { return row.training->recorded ? Json() : Json(row.elements); })
      .Add("bucket_elements", "",
           [](const Row& row) {
             return row.training->recorded ? Json() : Json(row.bucket_elements);
           })
      .Add("recorded_gpus", "",
           [](const Row& row) {
             const auto& recorded = row.training->recorded;
             return recorded ? Json(recorded->gpus) : Json();
           })
      .Add("recorded_iteration_ns", "", [](const Row& row) {
        const auto& recorded = row.training->recorded;
        return recorded ? Json(Rounded(recorded->iteration_ns)) : Json();
      });
}

std::string ModelText(const Training& training) {
  const ModelRow model(training);
  std::string text =
      fmt::format("{}: {} of gradients in {}", Printable(training.name),
                  FormatBytes(static_cast<double>(model.elements * training.element_bytes)),
                  Count(std::ssize(model.bucket_bytes), "bucket"));
  if (model.bucket_bytes.size() <= 8) {
    text += training.recorded
                ? fmt::format(" ({} bytes)", fmt::join(model.bucket_bytes, ", "))
                : fmt::format(" ({} elements)", fmt::join(model.bucket_elements, ", "));
  }
  text += fmt::format(".\nCompute takes {} ({}). The link carries {}/s.\n",
                      FormatNanoseconds(training.compute_ns), training.compute_source,
                      FormatBytes(1e9 / training.link.ns_per_byte));
  if (training.recorded) {
    text += fmt::format("A recorded iteration took {} on {}.\n",
                        FormatNanoseconds(training.recorded->iteration_ns),
                        Count(training.recorded->gpus, "GPU"));
  }
  return text;
}

// In text, a bar shows each slowdown beside the `worst`.
Table<Setting> SettingTable(double worst = 1) {
  using enum present::Unit;
  const auto time = [](double Iteration::* member) {
    return [member](const Setting& row) { return Rounded(row.secure.*member); };
  };
  const auto added = [](double Iteration::* member, double sign = 1) {
    return [=](const Setting& row) {
      return Rounded(sign * (row.secure.*member - row.ordinary.*member));
    };
  };
  const auto half_of_steps = [](const Setting& row) { return row.secure.steps / 2; };
  return Table<Setting>()
      .Add("gpus", "GPUs", &Setting::gpus)
      .Add("bucket_cap_mb", "bucket_cap_mb", &Setting::cap)
      .ShownAs([](const Setting& row) { return CapText(row.cap); })
      .Add("buckets", "Buckets", [](const Setting& row) { return row.secure.buckets; })
      .Add("steps", "Ring steps", [](const Setting& row) { return row.secure.steps; })
      .DisplayOnly()
      .Add(
          "ordinary_ns", "Ordinary",
          [](const Setting& row) { return Rounded(row.ordinary.total_ns()); }, kNanoseconds)
      .Add(
          "secure_ns", "Confidential",
          [](const Setting& row) { return Rounded(row.secure.total_ns()); }, kNanoseconds)
      .Add("slowdown", "Slowdown", &Setting::slowdown)
      .ShownAs([](const Setting& row) { return RatioText(row.slowdown); })
      .Add("bar", "",
           [worst](const Setting& row) {
             return std::string(std::max(std::lround(kPlotColumns * row.slowdown / worst), 1L),
                                '#');
           })
      .DisplayOnly()
      .Add("scatter_reduce_steps", "", half_of_steps)
      .Add("all_gather_steps", "", half_of_steps)
      .Add("compute_ns", "", time(&Iteration::compute_ns))
      .Add("link_ns", "", time(&Iteration::link_ns))
      .Add("seal_ns", "Sealing", time(&Iteration::seal_ns), kNanoseconds)
      .Add("open_ns", "Opening", time(&Iteration::open_ns), kNanoseconds)
      .Add("hidden_ns", "", time(&Iteration::hidden_ns))
      .Add("other_collectives_ns", "Other collectives", time(&Iteration::others_ns), kNanoseconds)
      .Add(
          "added_ns", "Added",
          [](const Setting& row) {
            return Rounded(row.secure.total_ns() - row.ordinary.total_ns());
          },
          kNanoseconds)
      .Add("added_compute_ns", "Slower compute", added(&Iteration::compute_ns), kNanoseconds)
      .Add("added_link_ns", "Slower link", added(&Iteration::link_ns), kNanoseconds)
      .Add("added_by_overlap_ns", "Overlap", added(&Iteration::hidden_ns, -1), kNanoseconds)
      .InText({"gpus", "bucket_cap_mb", "buckets", "steps", "ordinary_ns", "secure_ns", "slowdown",
               "bar"})
      .OnPage({"gpus", "bucket_cap_mb", "slowdown", "ordinary_ns", "secure_ns", "added_ns",
               "added_compute_ns", "added_link_ns", "seal_ns", "open_ns", "other_collectives_ns",
               "added_by_overlap_ns"});
}

Table<Recommendation> RecommendationTable() {
  using Row = Recommendation;
  return Table<Row>()
      .Add("gpus", "", [](const Row& row) { return row.setting.gpus; })
      .Add("bucket_cap_mb", "", [](const Row& row) { return row.setting.cap; })
      .Add("is_current", "", &Row::is_current)
      .Add("slowdown", "", [](const Row& row) { return row.setting.slowdown; })
      .Add("current_slowdown", "", &Row::current_slowdown);
}

std::string RecommendationText(const Recommendation& advice) {
  const Setting& setting = advice.setting;
  const std::string gpus = Count(setting.gpus, "GPU");
  if (advice.is_current)
    return fmt::format("On {}, keep the current buckets: {}.\n", gpus, RatioText(setting.slowdown));
  return fmt::format("On {}, set bucket_cap_mb={}: {} in place of {}.\n", gpus,
                     CapText(setting.cap), RatioText(setting.slowdown),
                     RatioText(advice.current_slowdown));
}

std::string NoteOn(const Training& training) {
  return training.recorded
             ? "A model, not a measurement. The trace's buckets can be merged but not split."
             : "A model, not a measurement. Without a trace, it leaves out what launches and "
               "copies cost in confidential mode, so it is a lower bound: training on H200 and "
               "B300 is published to lose 18 to 32%.";
}

}  // namespace

Json ToJson(const BucketSearch& search) {
  using Row = BucketSearch;
  return ToDocument(
      "penrose-tee-ddp",
      Table<Row>()
          .Add("note", "", [](const Row& row) { return NoteOn(row.training); })
          .Add("model", "",
               [](const Row& row) { return ModelTable().ToJson(ModelRow(row.training)); })
          .Add("preset", "", [](const Row& row) { return row.preset.ToJson(); })
          .Nest("sweep", &Row::settings, SettingTable())
          .Nest("recommendations", &Row::recommendations, RecommendationTable()),
      search);
}

std::string ToText(const BucketSearch& search) {
  const double worst = std::ranges::max(search.settings, {}, &Setting::slowdown).slowdown;
  std::string text = fmt::format("{}\n{}\n", ModelText(search.training),
                                 SettingTable(worst).ToText(search.settings));
  for (const Recommendation& advice : search.recommendations) text += RecommendationText(advice);
  return text + fmt::format("\n{}\nPreset {}: {}\n", NoteOn(search.training),
                            Printable(search.preset.name),
                            Printable(search.preset.sources[Preset::kRing]));
}

std::string ToPage(const BucketSearch& search) {
  Json data = ToJson(search);
  data["settings"] = SettingTable()
                         .Titled("Every setting")
                         .ToPageData(search.settings, {.first_rows = search.settings.size()});
  return present::Render({.title = "Penrose: data-parallel training in confidential mode",
                          .style = present::PageStyle(),
                          .body = DdpBody(),
                          .data = penrose::ToText(data, -1),
                          .scripts = {present::ChartLibrary(), DdpScript()}});
}

}  // namespace penrose::tee
