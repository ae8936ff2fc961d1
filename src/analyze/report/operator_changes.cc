#include "analyze/report/operator_changes.h"

#include "analyze/wording.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

constexpr size_t kNamedChanges = 4;

// The operators whose time went one way.
struct Side {
  int64_t total_ns = 0;
  // "GEMM (aten::mm 2 ms, aten::bmm 1 ms) and attention (...)".
  std::string text;
};

Side SideOf(std::span<const ChangeRow> operators, int64_t sign, double least_ns) {
  Side side;
  std::vector<const ChangeRow*> named;
  for (const ChangeRow& row : operators) {
    side.total_ns += std::max<int64_t>(sign * row.change_ns, 0);
    if (static_cast<double>(sign * row.change_ns) > least_ns) named.push_back(&row);
  }
  named = SortedDescending(std::move(named), [&](auto* row) { return sign * row->change_ns; });
  named.resize(std::min(named.size(), kNamedChanges));
  std::vector<std::string> parts;
  std::map<std::string_view, size_t> part_of_class;
  for (const ChangeRow* row : named) {
    const auto [entry, is_new] = part_of_class.try_emplace(row->kernel_class, parts.size());
    if (is_new) {
      const std::string name = row->kernel_class == "gemm" ? "GEMM" : Spaced(row->kernel_class);
      parts.push_back((name.empty() || name == "other" ? "other work" : name) + " (");
    }
    parts[entry->second] += fmt::format("{}{} {}", is_new ? "" : ", ", OperatorText(row->name),
                                        TimeText(sign * row->change_ns));
  }
  for (std::string& part : parts) part += ")";
  side.text = ListText(parts);
  return side;
}

}  // namespace

std::string GainsAndLosses(std::span<const ChangeRow> operators, double least_ns) {
  const Side lost = SideOf(operators, 1, least_ns);
  const Side won = SideOf(operators, -1, least_ns);
  const std::string losses =
      fmt::format("lost {}, above all in {}", TimeText(lost.total_ns), lost.text);
  if (won.text.empty()) return lost.text.empty() ? "" : fmt::format("By operator, B {}.", losses);
  const std::string gains = fmt::format("{}, above all in {}", TimeText(won.total_ns), won.text);
  if (lost.text.empty()) return fmt::format("By operator, B won {}.", gains);
  const char* amount = won.total_ns > lost.total_ns ? "more" : "less";
  if (TimeText(won.total_ns) == TimeText(lost.total_ns)) amount = "as much";
  return fmt::format("By operator, B {}; it won {}, {}.", losses, amount, gains);
}

}  // namespace penrose::analyze
