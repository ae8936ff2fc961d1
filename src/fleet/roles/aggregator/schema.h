#pragma once

#include "fleet/storage/database.h"

namespace penrose::aggregator {

const storage::Format& StoreFormat();

}  // namespace penrose::aggregator
