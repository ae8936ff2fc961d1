#include "fleet/roles/agent/diagnosis.h"

#include "common/base/text.h"

namespace penrose::agent {
namespace {

Json ReadingToJson(const trace::Reading& reading) {
  Json values = Json::object();
  trace::VisitNumbers(reading, [&](std::string_view name, const std::optional<double>& value) {
    if (value) values[name] = *value;
  });
  return values;
}

Json PmSamplesToJson(const GpuDiagnosis& gpu) {
  if (!gpu.pm_samples) return nullptr;
  Json samples = Json::array();
  for (const trace::Reading& reading : *gpu.pm_samples) samples.push_back(ReadingToJson(reading));
  return samples;
}

}  // namespace

Json DiagnosisToJson(const Diagnosis& diagnosis) {
  const auto findings = present::Table<Finding>()
                            .Add("subject", "", &Finding::subject)
                            .Add("works", "", &Finding::works)
                            .Add("detail", "", &Finding::detail)
                            .Add("remedy", "", [](const Finding& finding) {
                              return finding.remedy.empty() ? Json() : Json(finding.remedy);
                            });
  const auto gpus =
      present::Table<GpuDiagnosis>()
          .Include(&GpuDiagnosis::status, GpuStatusTable())
          .Add("values", "", [](const GpuDiagnosis& gpu) { return ReadingToJson(gpu.reading); })
          .Add("pm_samples", "", PmSamplesToJson)
          .OmitIfNull();
  return {{"findings", findings.ToJson(diagnosis.findings)}, {"gpus", gpus.ToJson(diagnosis.gpus)}};
}

std::string DiagnosisToText(const Diagnosis& diagnosis) {
  std::string text;
  for (const auto& [subject, works, detail, remedy] : diagnosis.findings) {
    text += fmt::format("{:<4}{}: {}\n", works ? "ok" : "no", subject, Printable(detail));
    if (!remedy.empty()) text += fmt::format("      {}\n", Printable(remedy));
  }
  return text;
}

}  // namespace penrose::agent
