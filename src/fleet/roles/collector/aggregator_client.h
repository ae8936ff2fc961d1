#pragma once

#include "common/base/log.h"
#include "fleet/roles/collector/decryption.h"

namespace penrose::collector {

// The collector's side of its exchanges with the aggregator. `options` and `store` must outlive it.
class AggregatorClient {
 public:
  AggregatorClient(const Options& options, Store& store);

  // Sends the catalog's ids and fingerprints, without names. Repeating it is harmless, and
  // restores them to an aggregator that has lost them.
  void PublishCatalog() { PublishCatalog(store_->Catalog()); }
  void PublishCatalog(std::span<const protocol::CatalogEntry> catalog);

  // Fetches, decrypts and stores each release that is newer than the store's. Returns their
  // periods.
  std::vector<protocol::Period> Collect(const schemes::PrivateKey& key, const Log& log);

 private:
  net::Response Call(net::Request request);

  const protocol::Task* task_;
  Store* store_;
  SecretBytes token_;
  net::Client client_;
};

}  // namespace penrose::collector
