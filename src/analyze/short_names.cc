#include "analyze/short_names.h"

#include <fmt/format.h>

#include <vector>

#include "common/base/text.h"
#include "trace/kernels/kernel_name.h"

namespace penrose::analyze {
namespace {

// A longer word lists a kernel's settings between underscores, and each counts as a word.
constexpr size_t kLongestWord = 32;
constexpr size_t kMostHintWords = 4;

struct NamedKernel {
  std::string_view whole;
  std::vector<std::string> words;
  std::vector<std::string> hint;
};

std::string CutName(std::string_view kernel) {
  const trace::KernelName parsed = trace::ParseKernelName(kernel);
  std::string name = (parsed.function + parsed.template_arguments).substr(0, 400);
  // SYCL names a kernel by its type.
  for (const std::string_view noise : {"at::native::", "typeinfo name for "}) {
    for (size_t at = name.find(noise); at != kNowhere; at = name.find(noise, at))
      name.erase(at, noise.size());
  }
  return Excerpt(name.empty() ? kernel : name, 60);
}

void AppendParts(std::string_view word, std::vector<std::string>& words) {
  for (size_t at = 0; at < word.size();) {
    const size_t end =
        word.size() > kLongestWord ? std::min(word.find('_', at), word.size()) : word.size();
    if (end > at) words.push_back(Excerpt(word.substr(at, end - at), kLongestWord));
    at = end + 1;
  }
}

// Without namespaces. Numbers say least, so they come last, each with the word before it.
std::vector<std::string> WordsOf(std::string_view kernel) {
  const trace::KernelName parsed = trace::ParseKernelName(kernel);
  const std::string text = parsed.function + parsed.template_arguments + parsed.parameters;
  const auto is_in_word = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; };
  std::vector<std::string> words;
  std::vector<std::string> numbers;
  for (auto end = text.begin(); end != text.end();) {
    const auto start = std::find_if(end, text.end(), is_in_word);
    end = std::find_if_not(start, text.end(), is_in_word);
    const std::string_view word(start, end);
    if (word.empty() || word == "lambda" || word == "operator" || word == "const" ||
        std::string_view(end, text.end()).starts_with("::"))
      continue;
    if (IsDigit(word[0]) && !words.empty()) {
      numbers.push_back(fmt::format("{} {}", words.back(), Excerpt(word, kLongestWord)));
    } else {
      AppendParts(word, words);
    }
  }
  words.insert(words.end(), numbers.begin(), numbers.end());
  return words;
}

// As in a trie, a kernel's hint has its word at each place where it parts from another.
void FindHints(std::vector<NamedKernel>& kernels) {
  std::ranges::stable_sort(kernels, {}, &NamedKernel::words);
  std::vector<size_t> shared_with_next;
  for (size_t i = 0; i + 1 < kernels.size(); ++i) {
    const std::vector<std::string>& words = kernels[i].words;
    shared_with_next.push_back(std::ranges::mismatch(words, kernels[i + 1].words).in1 -
                               words.begin());
  }
  std::vector<std::set<size_t>> places(kernels.size());
  const auto carry = [&](std::set<size_t>& open, size_t shared, size_t kernel) {
    open.erase(open.upper_bound(shared), open.end());
    open.insert(shared);
    places[kernel].insert(open.begin(), open.end());
  };
  std::set<size_t> from_before;
  std::set<size_t> from_after;
  for (size_t i = 0; i < shared_with_next.size(); ++i) {
    const size_t mirrored = shared_with_next.size() - 1 - i;
    carry(from_before, shared_with_next[i], i + 1);
    carry(from_after, shared_with_next[mirrored], mirrored);
  }
  for (size_t i = 0; NamedKernel & kernel : kernels) {
    for (const size_t place : places[i++]) {
      if (place < kernel.words.size() && kernel.hint.size() < kMostHintWords)
        kernel.hint.push_back(kernel.words[place]);
    }
  }
}

}  // namespace

std::map<std::string_view, std::string> ShortNamesOf(const std::set<std::string_view>& kernels) {
  std::map<std::string, std::vector<NamedKernel>> by_cut_name;
  for (const std::string_view kernel : kernels) by_cut_name[CutName(kernel)].push_back({kernel});
  std::map<std::string_view, std::string> names;
  std::map<std::string, int> uses;
  for (auto& [cut_name, alike] : by_cut_name) {
    if (alike.size() > 1) {
      for (NamedKernel& kernel : alike) kernel.words = WordsOf(kernel.whole);
      FindHints(alike);
    }
    for (const NamedKernel& kernel : alike) {
      std::string name = cut_name;
      if (!kernel.hint.empty()) name += fmt::format(" [{}]", fmt::join(kernel.hint, ", "));
      if (const int use = ++uses[name]; use > 1) name += fmt::format(" #{}", use);
      names.emplace(kernel.whole, std::move(name));
    }
  }
  return names;
}

}  // namespace penrose::analyze
