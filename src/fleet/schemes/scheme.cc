#include "fleet/schemes/scheme.h"

#include <fmt/format.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "fleet/schemes/paillier/scheme.h"
#include "fleet/schemes/prio3/scheme.h"

namespace penrose::schemes {

const HelperScheme& Scheme::for_helper() const { Fail("the task's scheme has no helper"); }

std::span<const SchemeType* const> AllSchemes() {
  static const std::array schemes = {&paillier::Type(), &prio3::Type()};
  return schemes;
}

std::vector<std::string_view> SchemeNames() {
  std::vector<std::string_view> names;
  for (const SchemeType* type : AllSchemes()) names.push_back(type->name);
  return names;
}

const SchemeType& FindScheme(std::string_view name) {
  const auto found = std::ranges::find(AllSchemes(), name, &SchemeType::name);
  if (found == AllSchemes().end())
    Fail("\"{}\" is not {}", Excerpt(name), fmt::join(SchemeNames(), " or "));
  return **found;
}

}  // namespace penrose::schemes
