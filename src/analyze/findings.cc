#include "analyze/findings.h"

#include "analyze/figures.h"
#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

constexpr size_t kMostCosts = 4;
// Of the GPUs' time.
constexpr double kWorthSaying = 0.02;
constexpr double kVaryingCv = 0.25;
// Cohen's "medium" effect, and the correlation that explains half of a variance.
constexpr double kNotableD = 0.5;
constexpr double kNotableR = 0.71;

std::string TimeIn(const Json& object, const char* key) {
  return FormatNanoseconds(NumberIn(object, key));
}
std::string TextIn(const Json& object, const char* key) {
  return object.at(key).get<std::string>();
}

class FindingsWriter {
 public:
  explicit FindingsWriter(const Json& report) : report_(&report), time_(&report.at("time")) {}

  std::vector<std::string> Run() {
    if (NumberIn(*report_, "kernels") == 0) said_.emplace_back(WhyNoKernels());
    WeighIdleTime();
    WeighCommunication();
    WeighTransfers();
    WeighVariation();
    std::ranges::stable_sort(costs_, std::greater(), &Cost::first);
    costs_.resize(std::min(costs_.size(), kMostCosts));
    WeighAnomaly();
    std::ranges::stable_sort(costs_, std::greater(), &Cost::first);
    for (Cost& cost : costs_) said_.push_back(std::move(cost.second));
    SayVerdict();
    SayWhereTimeGoes();
    SayOverlapEffect();
    SayCounters();
    return std::move(said_);
  }

 private:
  // A share of the GPUs' time, and the sentence on it.
  using Cost = std::pair<double, std::string>;

  const Json& Rows(const char* table) const { return report_->at(table); }
  double Share(double nanoseconds) const {
    const double whole =
        time_->is_null() ? NumberIn(*report_, "kernel_ns") : NumberIn(*time_, "span_ns");
    return whole > 0 ? nanoseconds / whole : 0;
  }
  void Weigh(double share, std::string sentence) {
    if (share >= kWorthSaying) costs_.emplace_back(share, std::move(sentence));
  }
  const char* GpusAre() const { return Rows("devices").size() > 1 ? "The GPUs are" : "The GPU is"; }

  const char* WhyNoKernels() const {
    if (!Rows("counters").empty())
      return "This trace has counters but no kernel times, which Kineto does not record together.";
    if (NumberIn(*report_, "skipped") > 0)
      return "No GPU kernel could be read; the warnings say what was skipped.";
    return "There are no GPU kernels in this trace; was it recorded with CUDA or HIP activity on?";
  }

  void WeighIdleTime() {
    if (Rows("idle").empty()) return;
    const Json& top = Rows("idle")[0];
    const double share = Share(NumberIn(*time_, "idle_ns"));
    std::string sentence = fmt::format("{} idle {} of the time ({})", GpusAre(), FormatShare(share),
                                       TimeIn(*time_, "idle_ns"));
    if (Rows("idle").size() == 1 && top["range"] == kNoRange) {
      sentence += "; NVTX ranges or profiler annotations would show what the host does meanwhile.";
    } else {
      sentence += fmt::format(", and for {} of that the host is {}.",
                              FormatShare(NumberIn(top, "share")), RangeText(TextIn(top, "range")));
    }
    const auto loader = std::ranges::find_if(
        Rows("idle"), [](const Json& row) { return row["is_data_loader"] == true; });
    if (loader != Rows("idle").end() && Share(NumberIn(*loader, "idle_ns")) >= kWorthSaying) {
      if (*loader != top)
        sentence += fmt::format(" The data loader accounts for {}.",
                                FormatShare(NumberIn(*loader, "share")));
      sentence += " More loader workers, or prefetching, may hide it.";
    }
    Weigh(share, std::move(sentence));
  }

  void WeighCommunication() {
    const double exposed = NumberIn(*time_, "exposed_communication_ns");
    if (exposed > 0) {
      Weigh(Share(exposed),
            fmt::format("Communication with no computation beside it takes {} of the time ({}); {} "
                        "of all communication is hidden.",
                        FormatShare(Share(exposed)), FormatNanoseconds(exposed),
                        FormatShare(1 - (exposed / NumberIn(*time_, "communication_ns")))));
    }
    if (Rows("stragglers").empty()) return;
    const Json& worst = Rows("stragglers")[0];
    Weigh(NumberIn(worst, "share"),
          fmt::format("{} is a straggler: {}.", TextIn(worst, "name"), TextIn(worst, "evidence")));
  }

  void WeighTransfers() {
    for (const Json& row : Rows("transfers")) {
      const double share = Share(NumberIn(row, "exposed_ns"));
      const std::string direction = DirectionText(TextIn(row, "direction"));
      std::string sentence =
          fmt::format("{} with no kernel beside them take {} of the time ({})",
                      direction == "memset" ? "Memsets" : fmt::format("Copies ({})", direction),
                      FormatShare(share), TimeIn(row, "exposed_ns"));
      if (!row["bytes_per_s"].is_null())
        sentence += fmt::format(", at {}/s", FormatBytes(NumberIn(row, "bytes_per_s")));
      if (const double r = NumberIn(row, "r_latency_wait"); r >= kNotableR) {
        sentence += fmt::format(
            "; their duration explains {} of the variation in how long the next kernel waits (r = "
            "{:.2f})",
            FormatShare(r * r), r);
      }
      Weigh(share, sentence + ".");
      Weigh(Share(NumberIn(row, "beyond_median_ns")),
            fmt::format("Slow memory transfers ({}) cost {} beyond the median of their size; the "
                        "longest took {}.",
                        direction, TimeIn(row, "beyond_median_ns"), TimeIn(row, "max_ns")));
    }
  }

  // Weighs by the time beyond the median, which in a trace of several GPUs is not all lost.
  void WeighVariation() {
    const Json* worst = nullptr;
    double most_ns = 0;
    for (const Json& row : Rows("shapes")) {
      const double beyond_ns =
          NumberIn(row, "kernel_ns") - (NumberIn(row, "kernels") * NumberIn(row, "p50_ns"));
      if (NumberIn(row, "kernels") < 5 || NumberIn(row, "cv") < kVaryingCv ||
          row["class"] == "communication" || beyond_ns <= most_ns)
        continue;
      worst = &row;
      most_ns = beyond_ns;
    }
    if (worst == nullptr || Share(most_ns) < kWorthSaying) return;
    // It may only be doing different work, so it ranks below time that is surely lost.
    costs_.emplace_back(
        0, fmt::format("{} varies the most: its {} launches {} take from {} to {}, with "
                       "a median of {} (CV {:.2f}).",
                       ShortName(TextIn(*worst, "name")), NumberIn(*worst, "kernels"),
                       worst->at("grid").is_null() ? "(shapes not recorded)" : "of one shape",
                       TimeIn(*worst, "min_ns"), TimeIn(*worst, "max_ns"), TimeIn(*worst, "p50_ns"),
                       NumberIn(*worst, "cv")));
  }

  void WeighAnomaly() {
    if (Rows("anomalies").empty()) return;
    const Json& worst = Rows("anomalies")[0];
    costs_.emplace_back(
        Share(NumberIn(worst, "lost_ns")),
        fmt::format("The worst anomaly, {} into the trace, cost {}. Its likely cause is {}.",
                    TimeIn(worst, "offset_ns"), TimeIn(worst, "lost_ns"), TextIn(worst, "cause")));
  }

  void SayVerdict() {
    const Json& launches = report_->at("launches");
    if (launches.is_null() || NumberIn(*report_, "kernels") == 0) return;
    if (launches["verdict"] == "stalled") {
      said_.emplace_back(
          "Neither the host nor the kernels bound the run: the GPU idles with work queued, so it "
          "waits "
          "for something that the trace lacks, such as another process or earlier work.");
      return;
    }
    const bool has_calls = !launches["queuing"].is_null();
    std::string sentence =
        fmt::format("The run is {}: {} of GPU time passes {}",
                    launches["verdict"] == "cpu_bound" ? "CPU-bound" : "GPU-bound",
                    FormatShare(NumberIn(launches, "waiting_for_host_share")),
                    has_calls ? "waiting for the host's next launch" : "idle");
    sentence += has_calls ? fmt::format(", and the median kernel is queued for {}.",
                                        TimeIn(launches["queuing"], "p50_ns"))
                          : " (the trace has no launch calls to confirm this).";
    if (launches["verdict"] == "gpu_bound" &&
        NumberIn(*time_, "exposed_copy_ns") > NumberIn(*time_, "kernel_busy_ns"))
      sentence += " It is copies, more than kernels, that keep the GPU busy.";
    said_.push_back(std::move(sentence));
  }

  void SayWhereTimeGoes() {
    if (NumberIn(*report_, "kernel_ns") == 0) {
      if (NumberIn(*report_, "kernels") > 0 && report_->at("kernel_ns").is_null())
        said_.emplace_back(
            "The trace has no durations; with Nsight Compute, collect gpu__time_duration.sum too.");
      return;
    }
    const Json& top_class = Rows("classes")[0];
    const Json& top = Rows("by_kernel")[0];
    said_.push_back(fmt::format(
        "The largest kernel is {}, with {} of kernel time; the largest class is {}, with {}.",
        ShortName(TextIn(top, "name")), FormatShare(NumberIn(top, "share")),
        TextIn(top_class, "class"), FormatShare(NumberIn(top_class, "share"))));
  }

  void SayOverlapEffect() {
    const Json& overlap = report_->at("overlap");
    if (NumberIn(overlap, "cohens_d") < kNotableD || NumberIn(overlap, "slowdown") < 1.1) return;
    said_.push_back(
        fmt::format("Kernels that overlap a memory transfer take {:.2f} times as long as their "
                    "like (Cohen's d = {:.1f}).",
                    NumberIn(overlap, "slowdown"), NumberIn(overlap, "cohens_d")));
  }

  void SayCounters() {
    // That is Kineto's word for a kernel whose name it lost.
    const auto named = std::ranges::find_if(
        Rows("counters"), [](const Json& row) { return row["name"] != "__missing__"; });
    if (named == Rows("counters").end()) return;
    const Json& top = *named;
    std::string facts;
    const auto add = [&](const char* key, const std::string& fact) {
      if (!top[key].is_null()) facts += (facts.empty() ? "" : ", ") + fact;
    };
    if (!top["bound"].is_null()) facts = TextIn(top, "bound") + "-bound";
    add("dram_percent", fmt::format("DRAM at {:.0f}% of its peak", NumberIn(top, "dram_percent")));
    add("sm_percent", fmt::format("compute units at {:.0f}%", NumberIn(top, "sm_percent")));
    add(top["flops_per_byte"].is_null() ? "flops" : "flops_per_byte",
        top["flops_per_byte"].is_null()
            ? fmt::format("{:.3g} FLOP a launch", NumberIn(top, "flops"))
            : fmt::format("{:.3g} FLOP a byte", NumberIn(top, "flops_per_byte")));
    add("dram_bytes_per_s", FormatBytes(NumberIn(top, "dram_bytes_per_s")) + "/s of DRAM traffic");
    if (!facts.empty())
      said_.push_back(
          fmt::format("By its counters, {}: {}.", ShortName(TextIn(top, "name")), facts));
  }

  const Json* report_;
  const Json* time_;
  std::vector<Cost> costs_;
  std::vector<std::string> said_;
};

}  // namespace

std::vector<std::string> WriteFindings(const Json& report) { return FindingsWriter(report).Run(); }

}  // namespace penrose::analyze
