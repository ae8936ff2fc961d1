#include "cli/analysis_text.h"

#include "analyze/figures.h"
#include "analyze/wording.h"
#include "cli/output.h"
#include "present/text.h"

namespace penrose::cli {
namespace {

using analyze::NumberIn;

constexpr size_t kLineWidth = 100;

struct TextColumn {
  std::string_view key;
  std::string_view heading;
};

// A key's ending tells its unit.
std::string ValueText(std::string_view key, const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_array())
    return fmt::format("{}x{}x{}", value[0].dump(), value[1].dump(), value[2].dump());
  if (value.is_string()) return Excerpt(value.get<std::string>(), 80);
  const auto number = value.get<double>();
  if (key.ends_with("_ns")) return analyze::TimeText(value.get<int64_t>());
  if (key == "change") return (number > 0 ? "+" : "") + FormatShare(number);
  if (key.ends_with("share")) return FormatShare(number);
  if (key.ends_with("percent")) return fmt::format("{:.0f}%", number);
  if (key.ends_with("bytes")) return FormatBytes(number);
  if (key.ends_with("bytes_per_s")) return FormatBytes(number) + "/s";
  if (value.is_number_integer()) return value.dump();
  return key == "cv" || key.starts_with("r_") ? fmt::format("{:.2f}", number)
                                              : fmt::format("{:.3g}", number);
}

// Lines after the first are indented as far as `bullet` is long.
std::string Wrapped(std::string_view bullet, std::string_view sentence) {
  const std::string printable = Printable(sentence);
  const size_t width = kLineWidth - bullet.size();
  std::string text(bullet);
  std::string_view rest = printable;
  while (rest.size() > width) {
    size_t space = rest.rfind(' ', width);
    // A number keeps its unit.
    if (space != kNowhere && space > 0 && IsDigit(rest[space - 1]))
      space = rest.rfind(' ', space - 1);
    if (space == kNowhere) space = rest.find(' ', width);
    if (space == kNowhere) break;
    text += fmt::format("{}\n{}", rest.substr(0, space), std::string(bullet.size(), ' '));
    rest.remove_prefix(space + 1);
  }
  return text.append(rest) + "\n";
}

class TextWriter {
 public:
  explicit TextWriter(size_t top) : top_(top) {}

  void Paragraph(std::string_view sentence) {
    text_ += (text_.empty() ? "" : "\n") + Wrapped("", sentence);
  }

  // Leaves out an empty table, and columns with nothing in them. The key "kernel" is a short name.
  void Rows(std::string_view title, const Json& rows, std::vector<TextColumn> columns) {
    const size_t count = std::min(rows.size(), top_);
    const auto value_of = [&](size_t row, const TextColumn& column) -> Json {
      if (column.key == "kernel")
        return analyze::ShortName(rows[row].at("name").get<std::string>());
      return rows[row].at(column.key);
    };
    std::string alignment;
    std::erase_if(columns, [&](const TextColumn& column) {
      for (size_t row = 0; row < count; ++row) {
        const Json value = value_of(row, column);
        if (value.is_null()) continue;
        alignment += value.is_string() ? '<' : '>';
        return false;
      }
      return true;
    });
    if (columns.empty()) return;
    present::TextTable table(alignment);
    for (size_t row = 0; row <= count; ++row) {
      std::vector<std::string> cells;
      for (const TextColumn& column : columns)
        cells.push_back(row == 0 ? std::string(column.heading)
                                 : ValueText(column.key, value_of(row - 1, column)));
      table.Add(std::move(cells));
    }
    text_ += fmt::format("\n{}{}\n{}", Printable(title),
                         count < rows.size() ? fmt::format(" ({} of {})", count, rows.size()) : "",
                         table.ToText());
  }

  void List(std::string_view title, const std::vector<std::string>& sentences) {
    if (!sentences.empty()) text_ += fmt::format("\n{}\n", title);
    for (size_t i = 0; i < sentences.size(); ++i)
      text_ += Wrapped(fmt::format("{:2}. ", i + 1), sentences[i]);
  }

  std::string Finish() { return std::move(text_); }

 private:
  size_t top_;
  std::string text_;
};

std::string TimeAt(const Json& object, const char* key) { return ValueText(key, object.at(key)); }

std::string Overview(const Json& report) {
  const Json& files = report["files"];
  std::string text = fmt::format(
      "{}{}: {} of {}",
      files.size() == 1 ? files[0]["file"].get<std::string>() : Count(std::ssize(files), "file"),
      report["partial"] == true ? " (partial)" : "", Count(report["kernels"], "kernel"),
      Count(report["distinct_names"], "name"));
  if (!report["kernel_ns"].is_null())
    text += ", " + TimeAt(report, "kernel_ns") + " of kernel time";
  if (report["copies"] > 0)
    text +=
        fmt::format(", {} {}", report["copies"].dump(), report["copies"] == 1 ? "copy" : "copies");
  if (!report["time"].is_null()) text += ", over " + TimeAt(report["time"], "elapsed_ns");
  return text + ".";
}

void WriteHost(const Json& report, TextWriter& out) {
  Json launches = Json::array();
  for (const auto& [key, name] : {std::pair("calls", "launch call"),
                                  {"queuing", "queued"},
                                  {"launch_and_queuing", "call to start"}}) {
    if (!report["launches"].is_null() && !report["launches"][key].is_null())
      launches.emplace_back(report["launches"][key])["what"] = name;
  }
  if (const Json& steps = report["step_time"]; !steps.is_null()) {
    launches.emplace_back(steps)["what"] =
        fmt::format("step, by {}", Excerpt(steps["range"].get<std::string>(), 40));
  }
  out.Rows("Launches and steps", launches,
           {{"what", "What"},
            {"count", "Count"},
            {"total_ns", "Total"},
            {"min_ns", "Least"},
            {"p50_ns", "Median"},
            {"p99_ns", "p99"},
            {"max_ns", "Most"},
            {"cv", "CV"}});
  out.Rows("Idle time by host range", report["idle"],
           {{"idle_ns", "Idle"}, {"share", "Share"}, {"range", "Range"}});
}

void WriteTransfers(const Json& report, TextWriter& out) {
  out.Rows("Memory transfers", report["transfers"],
           {{"direction", "Direction"},
            {"count", "Count"},
            {"bytes", "Size"},
            {"copy_ns", "Time"},
            {"bytes_per_s", "Rate"},
            {"p50_ns", "Median"},
            {"max_ns", "Most"},
            {"exposed_ns", "Exposed"},
            {"overlap_share", "Overlap"}});
  Json awaited = Json::array();
  std::ranges::copy_if(report["transfers"], std::back_inserter(awaited),
                       [](const Json& row) { return row["waiting_kernels"] > 0; });
  out.Rows("Kernels that wait for a transfer (r: correlation of logarithms; d: Cohen's)", awaited,
           {{"direction", "Direction"},
            {"waiting_kernels", "Kernels"},
            {"wait_ns", "Waited"},
            {"r_size_wait", "r size/wait"},
            {"r_latency_wait", "r latency/wait"},
            {"slowdown", "Slowdown"},
            {"cohens_d", "d"}});
}

}  // namespace

std::string ReportToText(const Json& report, size_t top) {
  TextWriter out(top);
  out.Paragraph(Overview(report));
  out.Rows("Devices", report["devices"],
           {{"rank", "Rank"},
            {"device", "GPU"},
            {"kernels", "Kernels"},
            {"span_ns", "Span"},
            {"compute_ns", "Compute"},
            {"exposed_communication_ns", "Exposed comm."},
            {"exposed_copy_ns", "Exposed copy"},
            {"idle_ns", "Idle"},
            {"name", "Model"}});
  if (report["streams"].size() > report["devices"].size()) {
    out.Rows("Streams", report["streams"],
             {{"rank", "Rank"},
              {"device", "GPU"},
              {"stream", "Stream"},
              {"kernels", "Kernels"},
              {"kernel_ns", "Kernel time"},
              {"copy_ns", "Copy time"}});
  }
  out.Rows("Kernel classes", report["classes"],
           {{"class", "Class"}, {"kernels", "Kernels"}, {"kernel_ns", "Time"}, {"share", "Share"}});
  out.Rows("Kernels", report["by_kernel"],
           {{"share", "Share"},
            {"kernel_ns", "Time"},
            {"kernels", "Launches"},
            {"shapes", "Shapes"},
            {"kernel", "Kernel"}});
  if (NumberIn(report, "kernel_ns") > 0) {
    out.Rows("Spread within one launch shape", report["shapes"],
             {{"kernels", "Launches"},
              {"p50_ns", "Median"},
              {"p99_ns", "p99"},
              {"cv", "CV"},
              {"outliers", "Outliers"},
              {"grid", "Grid"},
              {"kernel", "Kernel"}});
  }
  WriteHost(report, out);
  WriteTransfers(report, out);
  out.Rows("Counters and roofline", report["counters"],
           {{"dram_percent", "DRAM"},
            {"sm_percent", "SM"},
            {"tensor_percent", "Tensor"},
            {"occupancy_percent", "Occupancy"},
            {"l2_hit_rate_percent", "L2 hits"},
            {"flops", "FLOP"},
            {"flops_per_byte", "FLOP/B"},
            {"flops_per_s", "FLOP/s"},
            {"bound", "Bound"},
            {"kernel", "Kernel"}});
  out.Rows("Sampled counters", report["series"],
           {{"samples", "Samples"},
            {"min", "Least"},
            {"mean", "Mean"},
            {"max", "Most"},
            {"name", "Series"}});
  std::vector<std::string> lines;
  for (const Json& row : report["stragglers"])
    lines.push_back(row["name"].get<std::string>() + ": " + row["evidence"].get<std::string>());
  lines.resize(std::min(lines.size(), top));
  out.List("Stragglers", std::exchange(lines, {}));
  for (const Json& row : report["anomalies"]) {
    lines.push_back(fmt::format("At {} for {}, losing {}: {}", TimeAt(row, "offset_ns"),
                                TimeAt(row, "length_ns"), TimeAt(row, "lost_ns"),
                                row["cause"].get<std::string>()));
  }
  lines.resize(std::min(lines.size(), top));
  out.List("Anomalies, timed from the first work", lines);
  out.List("Findings", report["findings"]);
  return out.Finish();
}

std::string ComparisonToText(const Json& comparison, size_t top) {
  TextWriter out(top);
  out.Paragraph(fmt::format("Times are for one GPU, over {}.",
                            comparison["per"] == "step" ? "one step" : "the whole trace"));
  const auto rows = [&](std::string_view title, const char* key, std::string_view name,
                        bool only_slower) {
    Json kept = Json::array();
    std::ranges::copy_if(comparison[key], std::back_inserter(kept),
                         [&](const Json& row) { return !only_slower || row["slower"] == true; });
    out.Rows(title, kept,
             {{"before_ns", "A"},
              {"after_ns", "B"},
              {"change_ns", "B - A"},
              {"change", "Change"},
              {name, ""}});
  };
  rows("Totals", "totals", "name", false);
  rows("Idle time by host range", "idle", "name", false);
  rows("Classes that got slower", "classes", "name", true);
  rows("Kernels that got slower", "by_kernel", "kernel", true);
  out.List("Findings", comparison["findings"]);
  return out.Finish();
}

}  // namespace penrose::cli
