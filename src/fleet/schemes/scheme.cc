#include "fleet/schemes/scheme.h"

#include "fleet/schemes/paillier/scheme.h"

namespace penrose::schemes {

std::span<const SchemeType* const> AllSchemes() {
  static const std::array schemes = {&paillier::Type()};
  return schemes;
}

}  // namespace penrose::schemes
