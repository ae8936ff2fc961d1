#include "fleet/roles/agent/token_store.h"

namespace penrose::agent {
namespace {

// `content` is a protocol::PendingToken until `is_signed`, and then a protocol::HeldToken.
constexpr auto kWalletMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE tokens (
    task BLOB, gpu TEXT, period INTEGER, is_signed INTEGER NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (task, gpu, period)) STRICT;
)sql"});

// Of wallet.db. The application id is "PNRW".
constexpr db::Schema kWalletSchema{"agent's wallet", 0x504E5257, kWalletMigrations};

}  // namespace

TokenStore::TokenStore(const Path& file, const protocol::Task& task, Reporter& reporter)
    : database_(db::Sqlite::Open(file, kWalletSchema)),
      task_(task.id()),
      needs_tokens_(task.parameters().needs_tokens),
      reporter_(&reporter) {}

std::optional<protocol::HeldToken> TokenStore::TokenFor(const std::string& gpu_uuid,
                                                        protocol::Period period) {
  if (!needs_tokens_) return std::nullopt;
  const auto store = [&](bool is_signed, ByteView content) {
    database_.Execute("REPLACE INTO tokens VALUES (?, ?, ?, ?, ?)", task_, gpu_uuid, period,
                      is_signed, content);
  };
  Bytes pending;
  if (db::Rows rows = database_.Query(
          "SELECT is_signed, content FROM tokens WHERE task = ? AND gpu = ? AND period = ?", task_,
          gpu_uuid, period);
      rows.Next()) {
    if (rows.Integer(0) != 0) return protocol::HeldToken::Restore(rows.Blob(1));
    pending = ToBytes(rows.Blob(1));
  }
  if (pending.empty()) store(false, pending = reporter_->BeginToken(period).Save());
  protocol::HeldToken token =
      reporter_->ObtainToken(period, protocol::PendingToken::Restore(pending));
  // This overwrites the blinding factor, the one link between the request and the token.
  store(true, token.Save());
  database_.EraseHistory();
  return token;
}

void TokenStore::EraseBefore(protocol::Period period) {
  if (database_.Execute("DELETE FROM tokens WHERE period < ? AND task = ?", period, task_) > 0)
    database_.EraseHistory();
}

void TokenStore::EraseOtherTasks() {
  if (database_.Execute("DELETE FROM tokens WHERE task != ?", task_) > 0) database_.EraseHistory();
}

}  // namespace penrose::agent
