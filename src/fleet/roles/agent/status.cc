#include "fleet/roles/agent/status.h"

#include "common/base/text.h"

namespace penrose::agent {

Json DescribeGpu(const live::Gpu& gpu, const live::GpuState& state) {
  std::vector<std::string> counters = {"utilization", "memory_in_use", "power", "nvlink",
                                       "confidential_mode"};
  counters.insert(counters.end(), trace::kCounterNames.begin(), trace::kCounterNames.end());
  std::erase_if(counters, [&](const std::string& name) { return state.missing.contains(name); });
  return {{"uuid", gpu.uuid},
          {"name", gpu.name},
          {"mig", state.is_mig},
          {"counters", counters},
          {"missing", state.missing}};
}

Json DescribeProcess(const live::Process& process) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  return {{"pid", process.id > 0 ? Json(process.id) : Json()},
          {"uid", process.uid},
          {"command", Excerpt(process.command, 200)},
          {"private", process.is_private},
          {"connected", process.is_connected},
          {"dormant", text_or_null(process.dormant)},
          {"ended_in_window", process.ended_in_window},
          {"cupti_version", process.cupti_version != 0 ? Json(process.cupti_version) : Json()},
          {"windows", process.windows},
          {"traced_ns", process.traced_ns},
          {"kernels", process.kernels},
          {"detachments", process.detachments},
          {"lost", process.lost}};
}

Json DescribeSpending(std::span<const Spending> spent) {
  Json gpus = Json::array();
  while (!spent.empty()) {
    const Spending& first = spent.front();
    privacy::Loss total;
    int64_t reports = 0;
    bool is_bounded = true;
    for (; !spent.empty() && spent.front().gpu_uuid == first.gpu_uuid; spent = spent.subspan(1)) {
      const privacy::Loss loss = spent.front().loss.Times(spent.front().reports);
      total = {total.rho + loss.rho, total.delta + loss.delta};
      reports += spent.front().reports;
      is_bounded = is_bounded && loss.rho > 0;
    }
    const protocol::Guarantee guarantee = total.ToGuarantee(first.loss.delta);
    gpus.push_back({{"gpu_uuid", first.gpu_uuid},
                    {"since", FormatUtc(first.since)},
                    {"reports", reports},
                    {"epsilon", is_bounded ? Json(guarantee.epsilon) : Json()},
                    {"delta", is_bounded ? Json(guarantee.delta) : Json()}});
  }
  return gpus;
}

}  // namespace penrose::agent
