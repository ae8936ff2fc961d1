#include <cmath>

#include "common/base/text.h"
#include "tee/training.h"
#include "trace/importers/common/input.h"
#include "trace/model/event.h"

namespace penrose::tee {
namespace {

constexpr size_t kMostParameters = 100'000;
constexpr int64_t kMostElements = 1'000'000'000'000;
constexpr int64_t kAssumedTokens = 1024;

// Spreadsheets may write 6 as 6.0 or 6e0. "6.000" could be six thousand.
std::optional<int64_t> WholeIn(std::string_view word) {
  const double number = ParseNumber(word).value_or(-1);
  const bool may_be_grouped = word.size() > 4 && word[word.size() - 4] == '.';
  if (number < 0 || number > 0x1p53 || number != std::floor(number) || may_be_grouped)
    return std::nullopt;
  return static_cast<int64_t>(number);
}

constexpr std::string_view kTorchSize = "torch.Size(";

// A name comes first, and ends at the first space or separator.
std::string_view WithoutName(std::string_view line) {
  if (line.starts_with(kTorchSize)) return line;
  const std::string_view first = line.substr(0, line.find_first_of(" \t,;:=(["));
  const auto is_numeric = [](char c) { return IsDigit(c) || Contains("x*.\"+-", {&c, 1}); };
  return std::ranges::all_of(first, is_numeric) || ParseNumber(first) ? line
                                                                      : line.substr(first.size());
}

// The extents in "9408", "64x3x7x7", "(64, 3, 7, 7)" or "torch.Size([64, 3, 7, 7])", with spaces
// between them. Empty if there is more to the text, since "2,048,000" could be a size or a shape.
std::optional<std::string> ExtentsIn(std::string_view text) {
  constexpr std::string_view kPadding = ",;:=\" \t";
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  text = text.substr(0, text.find_last_not_of(kPadding) + 1);
  if (text.starts_with(kTorchSize) && text.ends_with(')'))
    text = text.substr(kTorchSize.size(), text.size() - kTorchSize.size() - 1);
  const bool is_listed = (text.starts_with('(') && text.ends_with(')')) ||
                         (text.starts_with('[') && text.ends_with(']'));
  std::string extents(is_listed ? text.substr(1, text.size() - 2) : text);
  const auto is_mark = [&](char c) { return is_listed ? c == ',' : c == 'x' || c == '*'; };
  const auto marks = std::ranges::count_if(extents, is_mark);
  std::ranges::replace_if(extents, is_mark, ' ');
  if (!is_listed && (extents.empty() || (marks == 0 && Contains(extents, " "))))
    return std::nullopt;
  return extents;
}

int64_t ElementsOn(std::string_view line) {
  const std::optional<std::string> extents = ExtentsIn(WithoutName(line));
  std::optional<int64_t> elements = extents ? std::optional<int64_t>(1) : std::nullopt;
  const std::string words = extents.value_or("");
  for (std::string_view rest = Trim(words); !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    elements = trace::Times(elements, WholeIn(word));
    rest = Trim(rest.substr(word.size()));
  }
  if (!elements)
    Fail("\"{}\" is not one size such as 9408, or one shape such as 64x3x7x7", Excerpt(line));
  return *elements;
}

std::vector<std::string> LinesOf(std::string_view text) {
  std::vector<std::string> lines;
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 2) Fail("JSON must be a list or an object of sizes or shapes");
    return true;
  };
  const Json json = Json::parse(text, is_shallow, /*allow_exceptions=*/false);
  if (json.is_structured()) {
    for (const Json& entry : json) lines.push_back(entry.dump());
    return lines;
  }
  // Else a damaged list of sizes would pass for one shape.
  if (Trim(text).starts_with('[') && Trim(text).find_first_of("\r\n") == kNowhere)
    Fail("line 1: the list is not valid JSON");
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.emplace_back(Trim(line.substr(0, line.find('#'))));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  }
  return lines;
}

std::vector<Parameter> ParametersIn(std::string_view text) {
  std::vector<Parameter> parameters;
  const std::vector<std::string> lines = LinesOf(text);
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    const bool is_heading = parameters.empty() && std::ranges::none_of(line, IsDigit);
    if (is_heading || line.find_first_not_of(",; \t") == kNowhere) continue;
    const int64_t elements = About(fmt::format("line {}", i + 1), [&] { return ElementsOn(line); });
    if (elements > kMostElements) Fail("line {}: the limit is a trillion elements", i + 1);
    if (elements > 0)
      parameters.push_back({elements, 2 * static_cast<double>(elements * kAssumedTokens)});
    if (parameters.size() > kMostParameters) Fail("the limit is 100,000 parameters");
  }
  if (parameters.empty()) Fail("it lists no parameter's size");
  return parameters;
}

}  // namespace

Training ReadParameterList(const Path& path) {
  return About(path.string(), [&] {
    Training training = TrainingOf(ParametersIn(trace::ReadText(path)),
                                   fmt::format("each weight used for {} tokens", kAssumedTokens));
    training.name = path.filename();
    return training;
  });
}

}  // namespace penrose::tee
