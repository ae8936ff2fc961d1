#pragma once

#include <cupti.h>

#include <string>

// What the stand-in CUPTI is to do wrong, and what it takes amiss. The environment sets:
//
//   STANDIN_VERSION   cuptiGetVersion()'s answer, with that version's defects
//   STANDIN_HANG      a function that never returns
//   STANDIN_FAIL      FUNCTION:RESULT
//   STANDIN_HAZARD    a word that Has() is asked for
//   STANDIN_LOG       a file that gets a line for each Note()
namespace standin {

uint32_t Version();
bool Has(std::string_view hazard);
void Note(const std::string& line);

[[noreturn]] void Harm(const char* what);
[[noreturn]] void Hang();

// Starts every function. A result other than success is to be returned.
CUptiResult Enter(std::string_view function);
// From then on, calls are harm.
void Forbid(const char* why);
bool IsForbidden();

#define STANDIN_ENTER()                                                                 \
  if (const CUptiResult entered = ::standin::Enter(__func__); entered != CUPTI_SUCCESS) \
  return entered

}  // namespace standin
