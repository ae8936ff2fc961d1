#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "trace/kernels/kernel_name.h"
#include "trace/kernels/word_search.h"

// The rules of families.toml, whose first lines give their syntax.
namespace penrose::trace {

// A name as rules see it. It refers to `name`, and is for one thread.
class NameWords {
 public:
  explicit NameWords(const KernelName& name);

  // "_at_native_^_reduce_kernel_$"
  const PatternSearch& function() const { return function_; }
  // The same, and then the template arguments. They can be long, and few rules ask for them.
  const PatternSearch& WithArguments();

 private:
  std::string_view arguments_;
  PatternSearch function_;
  std::optional<PatternSearch> with_arguments_;
};

// What "@name" stands for.
using PatternLists = std::map<std::string, std::string, std::less<>>;

class NameRule {
 public:
  // Fails if `text` is no rule.
  NameRule(std::string_view text, const PatternLists& lists);

  bool Matches(NameWords& words) const;

 private:
  struct Term {
    bool is_negated = false;
    bool searches_arguments = false;
    std::vector<PatternSearch::Pattern> patterns;
  };

  std::vector<Term> terms_;
};

}  // namespace penrose::trace
