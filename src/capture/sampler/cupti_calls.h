#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <stdexcept>

namespace penrose::sampler {

// The message is for the machine's owner.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Loads CUPTI as the probe does. Fails if the function is missing.
void* FindInCupti(const char* name);
// Fails unless `result` is success.
void Check(CUptiResult result, const char* name);

// CUPTI is loaded at run time, with the types that its headers declare.
#define PENROSE_TRY_CUPTI(function, parameters) \
  reinterpret_cast<decltype(&(function))>(::penrose::sampler::FindInCupti(#function))(&(parameters))
#define PENROSE_CUPTI(function, parameters) \
  ::penrose::sampler::Check(PENROSE_TRY_CUPTI(function, parameters), #function)

// Declares zeroed parameters, of the size that ends at `last`. Newer headers add members that an
// older library would refuse.
#define PENROSE_PARAMETERS(Type, name, last) \
  Type name { .structSize = offsetof(Type, last) + sizeof(decltype(Type::last)) }

}  // namespace penrose::sampler
