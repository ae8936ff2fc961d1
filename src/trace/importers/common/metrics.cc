#include "trace/importers/common/metrics.h"

#include <fmt/core.h>

#include <map>

#include "common/base/text.h"

namespace penrose::trace {
namespace {

// Keyed in lower case.
class MetricTable {
 public:
  MetricTable() {
    AddPercentages();
    AddNvidiaCounts();
    AddAmdCounts();
  }

  const Metric* Find(const std::string& name) const {
    const auto found = metrics_.find(name);
    return found == metrics_.end() ? nullptr : &found->second;
  }

 private:
  void Add(Metric::Role role, double weight, std::initializer_list<std::string> names) {
    for (const std::string& name : names) metrics_.emplace(name, Metric{role, weight, terms_});
    ++terms_;
  }

  void AddPercentages() {
    const std::string elapsed = ".avg.pct_of_peak_sustained_elapsed";
    const std::string active = ".avg.pct_of_peak_sustained_active";
    const std::string tensor = "sm__pipe_tensor_cycles_active";
    const std::string half_tensor = "sm__pipe_tensor_op_hmma_cycles_active";
    Add(Metric::kDram, 1,
        {"dram__throughput" + elapsed, "gpu__dram_throughput" + elapsed, "dram throughput",
         "sol dram", "sol fb"});
    Add(Metric::kSm, 1,
        {"sm__throughput" + elapsed, "compute (sm) throughput", "compute (sm) [%]", "sm [%]",
         "valubusy"});
    Add(Metric::kTensor, 1,
        {tensor + elapsed, tensor + active, half_tensor + elapsed, half_tensor + active,
         "mfmautil"});
    Add(Metric::kOccupancy, 1,
        {"sm__warps_active" + active, "achieved occupancy", "occupancypercent"});
    Add(Metric::kL2HitRate, 1, {"lts__t_sector_hit_rate.pct", "l2 hit rate", "l2cachehit"});
  }

  void AddNvidiaCounts() {
    for (const char precision : {'d', 'f', 'h'}) {
      for (const std::string_view operation : {"add", "mul", "fma"}) {
        const std::string sum =
            fmt::format("__sass_thread_inst_executed_op_{}{}_pred_on.sum", precision, operation);
        const double weight = operation == "fma" ? 2 : 1;
        Add(Metric::kOperations, weight, {"sm" + sum, "smsp" + sum});
        Add(Metric::kOperationsPerCycle, weight, {"smsp" + sum + ".per_cycle_elapsed"});
      }
    }
    Add(Metric::kCycles, 1, {"sm__cycles_elapsed.avg", "gpc__cycles_elapsed.max"});
    Add(Metric::kDramBytes, 1, {"dram__bytes.sum"});
    Add(Metric::kDramPart, 1, {"dram__bytes_read.sum"});
    Add(Metric::kDramPart, 1, {"dram__bytes_write.sum"});
  }

  // An instruction is that of a wavefront of 64, and a matrix operation stands for 512. A request
  // to memory moves 32 or 64 bytes, or 128 if it is a "bubble".
  void AddAmdCounts() {
    for (const std::string_view precision : {"f16", "f32", "f64"}) {
      for (const std::string_view operation : {"add", "mul", "trans", "fma"}) {
        Add(Metric::kOperations, operation == "fma" ? 128 : 64,
            {fmt::format("sq_insts_valu_{}_{}", operation, precision)});
      }
    }
    for (const std::string_view precision : {"f16", "bf16", "f32", "f64"})
      Add(Metric::kOperations, 512, {fmt::format("sq_insts_valu_mfma_mops_{}", precision)});
    Add(Metric::kL2Hits, 1, {"tcc_hit_sum"});
    Add(Metric::kL2Misses, 1, {"tcc_miss_sum"});
    Add(Metric::kDramBytes, 1024, {"fetch_size", "fetchsize"});
    Add(Metric::kDramBytes, 1024, {"write_size", "writesize"});
    Add(Metric::kDramPart, 64, {"tcc_ea_rdreq_sum", "tcc_ea0_rdreq_sum"});
    Add(Metric::kDramPart, -32, {"tcc_ea_rdreq_32b_sum", "tcc_ea0_rdreq_32b_sum"});
    Add(Metric::kDramPart, 64, {"tcc_bubble_sum"});
    Add(Metric::kDramPart, 32, {"tcc_ea_wrreq_sum", "tcc_ea0_wrreq_sum"});
    Add(Metric::kDramPart, 32, {"tcc_ea_wrreq_64b_sum", "tcc_ea0_wrreq_64b_sum"});
  }

  std::map<std::string, Metric> metrics_;
  size_t terms_ = 0;
};

std::optional<int64_t> AsCount(std::optional<double> value) {
  if (!value || *value < 0 || *value >= 0x1p62) return std::nullopt;
  return static_cast<int64_t>(*value);
}

}  // namespace

const Metric* FindMetric(std::string_view name) {
  static const MetricTable table;
  return table.Find(ToLower(name));
}

void Measurements::Add(const Metric& metric, double value) {
  if (!(value >= 0) || terms_.test(metric.term)) return;
  terms_.set(metric.term);
  roles_.set(metric.role);
  sums_.at(metric.role) += metric.weight * value;
}

std::optional<double> Measurements::Sum(Metric::Role role) const {
  return roles_.test(role) ? std::optional(sums_.at(role)) : std::nullopt;
}

void Measurements::ApplyTo(Kernel& kernel) const {
  for (size_t i = 0; i < kernel.counters.size(); ++i)
    kernel.counters.at(i) = Sum(static_cast<Metric::Role>(i));
  const std::optional<double> hits = Sum(Metric::kL2Hits);
  const std::optional<double> misses = Sum(Metric::kL2Misses);
  if (!roles_.test(Metric::kL2HitRate) && hits && misses && *hits + *misses > 0)
    kernel.counters.at(Metric::kL2HitRate) = 100 * *hits / (*hits + *misses);

  const std::optional<double> rate = Sum(Metric::kOperationsPerCycle);
  const std::optional<double> cycles = Sum(Metric::kCycles);
  kernel.operations = AsCount(Sum(Metric::kOperations));
  if (!kernel.operations && rate && cycles) kernel.operations = AsCount(*rate * *cycles);
  kernel.dram_bytes =
      AsCount(Sum(roles_.test(Metric::kDramBytes) ? Metric::kDramBytes : Metric::kDramPart));
}

}  // namespace penrose::trace
