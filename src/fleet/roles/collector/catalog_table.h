#pragma once

#include "fleet/roles/collector/store.h"
#include "present/table.h"

namespace penrose::collector {

// What `penrose catalog list` shows.
inline present::Table<Application> CatalogTable() {
  return present::Table<Application>()
      .Add("name", "Application", &Application::name, present::Unit::kSentence)
      .Add("fingerprints", "Fingerprints", &Application::fingerprints)
      .Add("id", "Id", [](const Application& application) { return ToHex(application.id); });
}

}  // namespace penrose::collector
