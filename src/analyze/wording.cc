#include "analyze/wording.h"

#include <fmt/core.h>

#include "common/base/text.h"

namespace penrose::analyze {

std::string ListText(std::span<const std::string> parts) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += i + 1 == parts.size() ? " and " : ", ";
    text += parts[i];
  }
  return text;
}

std::string TimeText(Wide nanoseconds) {
  return FormatNanoseconds(static_cast<double>(nanoseconds));
}

std::string DirectionText(std::string_view direction) {
  std::string text(direction);
  std::ranges::replace(text, '_', '-');
  return text;
}

std::string DeviceText(const Model& model, uint32_t device) {
  const Model::Device& own = model.devices[device];
  const bool is_one_rank =
      std::ranges::all_of(model.devices, [&](auto& other) { return other.rank == own.rank; });
  return is_one_rank ? fmt::format("GPU {}", own.id)
                     : fmt::format("GPU {} of rank {}", own.id, own.rank);
}

std::string RangeText(std::string_view label) {
  if (label == kNoRange) return "outside any named range";
  if (timeline::IsDataLoader(label)) return fmt::format("in the data loader ({})", label);
  if (IsWholeStep(timeline::StepEvidenceOf(label)))
    return fmt::format("in unnamed parts of \"{}\"", label);
  return fmt::format("in \"{}\"", label);
}

std::string OperatorText(std::string_view name) {
  if (name == kNoOperator) return "work outside operators";
  // PyTorch runs all collectives inside one operator, whose name does not say so.
  return name == "record_param_comms" ? "collectives" : Excerpt(name);
}

std::string PathText(const Model& model, const PathTime& path) {
  const std::map<PathCause, int64_t> causes = path.ByCause();
  const auto time_of = [](const auto& entry) { return entry.second; };
  if (causes.empty()) return "";
  const auto [cause, cause_ns] = *std::ranges::max_element(causes, {}, time_of);
  if (cause == PathCause::kUnknown && path.precedes_recording) return "had not begun to record";
  std::string text = std::array{"was computing",
                                "was in another collective",
                                "was copying",
                                "was idle with work queued",
                                "was waiting for launches",
                                "was waiting for its host, which was ",
                                "was held up by something that its trace lacks"}
                         .at(static_cast<size_t>(cause));
  if (cause == PathCause::kHost) {
    text += RangeText(
        model.labels[std::ranges::max_element(path.host_ranges, {}, time_of)->first].name);
  }
  std::map<std::string_view, int64_t> by_name;
  for (const auto& [key, time_ns] : path.by_operator) {
    if (key.first == cause) by_name[model.scopes[key.second].key->name] += time_ns;
  }
  const auto [name, time_ns] = *std::ranges::max_element(by_name, {}, time_of);
  if (name == kNoOperator || 4 * time_ns < cause_ns || Contains(text, name)) return text;
  return fmt::format("{}, {} in {}", text, 2 * time_ns > cause_ns ? "mostly" : "above all",
                     OperatorText(name));
}

std::string CollectiveText(const Collective& collective) {
  const std::string_view name =
      collective.operation == Operation::kUnknown ? "collective" : NameOf(collective.operation);
  return fmt::format(
      "{} {}{}", name.starts_with('a') ? "an" : "a", name,
      collective.bytes ? " of " + FormatBytes(static_cast<double>(*collective.bytes)) : "");
}

}  // namespace penrose::analyze
