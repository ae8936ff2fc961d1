#include "trace/kernels/kernel_name.h"

#define HAVE_DECL_BASENAME 1  // Else libiberty declares it again, and differently.
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::trace {
namespace {

// The demangler's stack grows with its input, and its output can grow exponentially.
constexpr size_t kMaxMangledBytes = 8192;
constexpr size_t kMaxDemangledBytes = size_t{1} << 20;

bool IsWordCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_' || (c & 0x80) != 0; }

// libstdc++'s copy of this demangler refuses names over 1,024 bytes, which CUTLASS exceeds.
std::optional<std::string> Demangle(const std::string& mangled) {
  if (mangled.size() > kMaxMangledBytes) return std::nullopt;
  // This variant allocates nothing, so an exception may pass through it.
  const auto append = [](const char* piece, size_t size, void* target) {
    auto* text = static_cast<std::string*>(target);
    if (text->append(piece, size).size() > kMaxDemangledBytes) Fail("the name is too long");
  };
  std::string text;
  try {
    constexpr int kOptions = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (cplus_demangle_v3_callback(mangled.c_str(), kOptions, append, &text) == 0)
      return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
  return text;
}

// For a name that is cut short or uses newer mangling: the function's name, and as its template
// arguments whatever other names can be read.
std::string Salvage(std::string_view mangled) {
  std::string function;
  std::string arguments;
  bool in_function = true;
  for (size_t at = mangled.find_first_not_of("_ZNKL"); at < mangled.size();) {
    const size_t start = std::min(mangled.find_first_not_of("0123456789", at), mangled.size());
    const auto size = static_cast<size_t>(ParseInteger(mangled.substr(at, start - at)).value_or(0));
    // Digits after these are a literal's value or a back-reference, not a length.
    const bool is_length = in_function || !Contains("ijlmbST", mangled.substr(at - 1, 1));
    if (size == 0 || !is_length || size > mangled.size() - start) {
      in_function = false;
      at = std::max(start, at + 1);
      continue;
    }
    std::string& target = in_function ? function : arguments;
    if (!target.empty()) target += in_function ? "::" : ", ";
    target += mangled.substr(start, size);
    at = start + size;
    in_function = in_function && mangled.starts_with("_ZN");
  }
  if (function.empty()) return std::string(mangled);
  return arguments.empty() ? function : fmt::format("{}<{}>", function, arguments);
}

std::string Readable(std::string_view recorded) {
  recorded = Trim(recorded);
  // ROCm's kernel descriptors.
  for (const std::string_view suffix : {" [clone .kd]", ".kd"}) {
    if (recorded.ends_with(suffix)) recorded.remove_suffix(suffix.size());
  }
  std::string text(recorded);
  if (text.starts_with("_Z")) {
    std::optional<std::string> demangled = Demangle(text);
    text = demangled ? *std::move(demangled) : Salvage(recorded);
  }
  std::string kept;
  for (std::string_view rest = text; !rest.empty();) {
    size_t anonymous = 0;
    for (const std::string_view scope : {"(anonymous namespace)::", "<unnamed>::", "unnamed>::"}) {
      if (rest.starts_with(scope)) anonymous = scope.size();
    }
    if (anonymous == 0) kept += rest[0];
    rest.remove_prefix(std::max<size_t>(anonymous, 1));
  }
  return kept;
}

// The position after the bracket that closes the one at `open`, or the end. Within parentheses,
// < and > are comparisons.
size_t AfterClosing(std::string_view text, size_t open) {
  int angles = 0;
  int parentheses = 0;
  for (size_t at = open; at < text.size(); ++at) {
    const char c = text[at];
    parentheses += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (parentheses == 0) angles += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    if (angles <= 0 && parentheses <= 0) return at + 1;
  }
  return text.size();
}

// A kernel returns void, though a template may spell it "std::enable_if<...>::type".
std::string_view WithoutReturnType(std::string_view text) {
  if (text.starts_with("void ")) return text.substr(5);
  if (!text.substr(0, text.find('<')).ends_with("enable_if")) return text;
  constexpr std::string_view kEnd = ">::type ";
  for (size_t at = text.find(kEnd); at != kNowhere; at = text.find(kEnd, at + 1)) {
    const std::string_view rest = text.substr(at + kEnd.size());
    if (!rest.empty() && IsWordCharacter(rest[0])) return rest;
  }
  return text;
}

bool IsNoise(std::string_view word) {
  constexpr auto kNoise = std::to_array<std::string_view>(
      {"void",     "bool",    "char",     "short",    "int",     "long",      "signed",
       "unsigned", "const",   "volatile", "true",     "false",   "lambda",    "operator",
       "instance", "unnamed", "type",     "decltype", "nullptr", "nullptr_t", "abi",
       "cxx11",    "struct",  "class",    "enum"});
  return IsDigit(word[0]) || std::ranges::find(kNoise, word) != kNoise.end();
}

void AppendArgumentWords(std::string_view arguments, std::string& identity) {
  for (size_t at = 0; at < arguments.size();) {
    if (!IsWordCharacter(arguments[at])) {
      at = arguments[at] == '(' ? AfterClosing(arguments, at) : at + 1;
      continue;
    }
    const size_t start = at;
    while (at < arguments.size() && IsWordCharacter(arguments[at])) ++at;
    const std::string_view word = arguments.substr(start, at - start);
    if (!IsNoise(word) && !arguments.substr(at).starts_with("::")) (identity += ' ') += word;
  }
}

std::string Identity(const KernelName& name) {
  const size_t scope = name.function.rfind("::");
  std::string identity = scope == kNowhere ? name.function : name.function.substr(scope + 2);
  // Unrelated programs call their one kernel "kernel". Only its parameters tell them apart.
  const std::string lower = ToLower(identity);
  if (lower.starts_with("kernel") && lower.find_first_not_of("_0123456789", 6) == kNowhere &&
      name.template_arguments.empty() && !name.parameters.empty()) {
    identity += fmt::format("/{}/{}", std::ranges::count(name.parameters, ','),
                            std::ranges::count(name.parameters, '*'));
  }
  AppendArgumentWords(name.template_arguments, identity);
  return identity;
}

}  // namespace

KernelName ParseKernelName(std::string_view recorded) {
  const std::string readable = Readable(recorded);
  const std::string_view text = WithoutReturnType(readable);
  const size_t function_end = std::min(text.find_first_of("<("), text.size());
  const size_t arguments_end =
      text.substr(function_end).starts_with('<') ? AfterClosing(text, function_end) : function_end;
  KernelName name{
      .function = std::string(Trim(text.substr(0, function_end))),
      .template_arguments = std::string(text.substr(function_end, arguments_end - function_end)),
      .parameters = std::string(text.substr(arguments_end))};
  name.identity = Identity(name);
  if (name.function.empty() || name.identity.empty()) name.identity = readable;
  return name;
}

}  // namespace penrose::trace
