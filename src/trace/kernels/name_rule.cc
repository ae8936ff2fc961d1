#include "trace/kernels/name_rule.h"

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::trace {
namespace {

std::string FunctionWords(std::string_view function) {
  const size_t scope = function.rfind("::");
  const size_t start = scope == kNowhere ? 0 : scope + 2;
  return ToWords(function.substr(0, start)) + '^' + ToWords(function.substr(start)) + '$';
}

bool TakePrefix(std::string_view& text, char prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(1);
  return true;
}

std::vector<std::string_view> SplitAtSpaces(std::string_view text) {
  std::vector<std::string_view> parts;
  for (text = Trim(text); !text.empty(); text = Trim(text.substr(parts.back().size())))
    parts.emplace_back(text.begin(), std::ranges::find_if(text, IsSpace));
  return parts;
}

PatternSearch::Pattern CheckedPattern(std::string_view text) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || IsDigit(c) || c == '_' || c == '^' || c == '$';
  };
  if (text.size() < 3 || !std::ranges::all_of(text, is_allowed))
    Fail("the pattern \"{}\" must be three or more of a-z, 0-9, _, ^ and $", text);
  return PatternSearch::Pattern(text);
}

std::vector<PatternSearch::Pattern> PatternsOf(std::string_view text, const PatternLists& lists) {
  std::vector<PatternSearch::Pattern> patterns;
  for (std::string_view part : SplitAtSpaces(text)) {
    if (!TakePrefix(part, '@')) {
      patterns.push_back(CheckedPattern(part));
      continue;
    }
    const auto list = lists.find(part);
    if (list == lists.end()) Fail("there is no list \"{}\"", part);
    for (const std::string_view listed : SplitAtSpaces(list->second))
      patterns.push_back(CheckedPattern(listed));
  }
  return patterns;
}

}  // namespace

NameWords::NameWords(const KernelName& name)
    : arguments_(name.template_arguments), function_(FunctionWords(name.function)) {}

const PatternSearch& NameWords::WithArguments() {
  if (arguments_.empty()) return function_;
  if (!with_arguments_) with_arguments_.emplace(function_.text() + ToWords(arguments_));
  return *with_arguments_;
}

NameRule::NameRule(std::string_view text, const PatternLists& lists) {
  for (size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find('&', start), text.size());
    std::string_view patterns = Trim(text.substr(start, end - start));
    Term& term = terms_.emplace_back();
    term.is_negated = TakePrefix(patterns, '!');
    term.searches_arguments = TakePrefix(patterns, '<');
    term.patterns = PatternsOf(patterns, lists);
    if (term.patterns.empty()) Fail("the rule \"{}\" has an empty term", Excerpt(text));
  }
}

bool NameRule::Matches(NameWords& words) const {
  for (const Term& term : terms_) {
    const PatternSearch& search =
        term.searches_arguments ? words.WithArguments() : words.function();
    if (search.HasAny(term.patterns) == term.is_negated) return false;
  }
  return true;
}

}  // namespace penrose::trace
