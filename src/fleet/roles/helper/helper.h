#pragma once

#include <mutex>

#include "common/base/log.h"
#include "common/net/metrics.h"
#include "fleet/roles/helper/store.h"
#include "fleet/storage/release_mark.h"

namespace penrose::helper {

// The second party of a task that divides its reports into shares. Any number of threads, and of
// processes on one database, may use it at once. A call that fails leaves what is stored whole.
class Helper {
 public:
  // All must outlive the helper, and be thread-safe.
  struct Environment {
    const Clock* clock;
    Random* random;
    net::Metrics* metrics;
    // Gives a period's token key, or fails. Unused under open admission.
    std::function<protocol::TokenKey(protocol::Period)> token_key_of;
    // Optional. Shares that are being made are put off once it says so.
    std::function<bool()> is_stopping;
  };

  Helper(protocol::Task task, crypto::HpkeKeyPair key, const storage::Place& storage,
         Environment environment, Log log);

  // Returns once those that verify are durable.
  std::vector<protocol::Outcome> Verify(std::span<const protocol::Verification> verifications,
                                        ByteView verify_key);

  // Takes an encoded protocol::ShareRequest, closes its period, and gives the encoded shares. The
  // same request gets the same bytes, until a later period closes. Fails with a protocol::Refusal
  // for any other request of a closed period, and for one that must be repeated later.
  Bytes Share(ByteView message);

  struct Progress {
    protocol::Period open = 0;
    // -1 if none is.
    protocol::Period last_closed = -1;
  };

  // Erases the history of what has been deleted.
  Progress Maintain();

 private:
  // These need `mutex_`.
  UnixSeconds Now() { return store_.database().Now(*environment_.clock); }
  void GuardAgainstRestore();

  // The last closing, once it is of this period or a later one.
  Closing CloseOnce(const protocol::ShareRequest& request, const Bytes& digest);
  void TryToClose(const protocol::ShareRequest& request, const Bytes& digest,
                  protocol::Period closed);
  // Counts them in the metrics, and logs those that are refused.
  void Record(protocol::Period period, std::span<const protocol::BatchShare> shares);

  const protocol::Task task_;
  crypto::HpkeKeyPair key_;
  Environment environment_;
  Log log_;
  std::mutex closing_;
  std::mutex mutex_;
  Store store_;
  storage::ReleaseMark mark_;
};

// Fills an empty database from a file of storage::BackUp(). Shares of a period that has ended may
// have been given since the backup, and so never will be now. Returns the number of reports that
// are withheld for that.
int64_t Restore(const protocol::Task& task, const storage::Place& storage, const Path& file,
                const Clock& clock);

}  // namespace penrose::helper
