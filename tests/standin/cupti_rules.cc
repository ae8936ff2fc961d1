#include "cupti_rules.h"

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iostream>
#include <thread>

#include "standin.h"

namespace standin {
namespace {

struct Rules {
  pid_t pid = getpid();
  uint32_t version = std::stoi(Setting("STANDIN_VERSION", "130001"));
  std::string hazard = Setting("STANDIN_HAZARD");
  std::string hang = Setting("STANDIN_HANG");
  std::string fail = Setting("STANDIN_FAIL");
  std::atomic<const char*> forbidden = nullptr;
};

// Never destroyed, since threads outlive the program's destructors.
Rules& TheRules() {
  static auto* const rules = new Rules;
  return *rules;
}

}  // namespace

uint32_t Version() { return TheRules().version; }

bool Has(std::string_view hazard) { return TheRules().hazard == hazard; }

void Note(const std::string& line) {
  std::ofstream(Setting("STANDIN_LOG", "/dev/null"), std::ios::app) << line + "\n";
}

void Harm(const char* what) {
  std::cerr << "HARM: " << what << '\n';
  std::abort();
}

void Hang() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

CUptiResult Enter(std::string_view function) {
  const Rules& rules = TheRules();
  if (getpid() != rules.pid) Harm("a call in a forked child would hang");
  if (const char* why = rules.forbidden) Harm(why);
  if (function == rules.hang) Hang();
  if (rules.fail.starts_with(std::string(function) + ":"))
    return static_cast<CUptiResult>(std::stoi(rules.fail.substr(function.size() + 1)));
  return CUPTI_SUCCESS;
}

void Forbid(const char* why) { TheRules().forbidden = why; }

bool IsForbidden() { return TheRules().forbidden != nullptr; }

}  // namespace standin
