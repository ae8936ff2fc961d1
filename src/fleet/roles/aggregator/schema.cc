#include "fleet/roles/aggregator/schema.h"

namespace penrose::aggregator {
namespace {

// WITHOUT ROWID orders rows by their content, which hides the order of arrival. It does not suit
// the sums: SQLite would read a whole sum to compare its key.
constexpr auto kSqliteMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE owner (id BLOB NOT NULL) STRICT;
  CREATE TABLE catalog (
    fingerprint BLOB NOT NULL, application BLOB NOT NULL, discovered INTEGER NOT NULL,
    added INTEGER NOT NULL, removed INTEGER) STRICT;
  CREATE INDEX catalog_by_application ON catalog (application);
  CREATE TABLE periods (
    period INTEGER PRIMARY KEY, catalog INTEGER NOT NULL, reports INTEGER NOT NULL,
    release BLOB) STRICT;
  CREATE INDEX open_periods ON periods (period) WHERE release IS NULL;
  CREATE TABLE report_ids (
    period INTEGER, id BLOB, PRIMARY KEY (period, id)) STRICT, WITHOUT ROWID;
  CREATE TABLE unmatched (
    period INTEGER, fingerprint BLOB, reports INTEGER NOT NULL,
    PRIMARY KEY (period, fingerprint)) STRICT, WITHOUT ROWID;
  CREATE TABLE sums (
    period INTEGER, application BLOB, gpu INTEGER, reports INTEGER NOT NULL, sum BLOB NOT NULL,
    PRIMARY KEY (period, application, gpu)) STRICT, WITHOUT ROWID;
)sql",
                                                                    R"sql(
  CREATE TABLE spent_tokens (
    period INTEGER, nonce BLOB, PRIMARY KEY (period, nonce)) STRICT, WITHOUT ROWID;
  ALTER TABLE catalog ADD COLUMN last_seen INTEGER NOT NULL DEFAULT 0;
  UPDATE catalog SET last_seen = (SELECT coalesce(max(period), 0) FROM periods);
)sql",
                                                                    R"sql(
  CREATE INDEX catalog_by_revision ON catalog (coalesce(removed, added));
  ALTER TABLE periods ADD COLUMN sealed INTEGER NOT NULL DEFAULT 0;
  UPDATE periods SET sealed = 1 WHERE release IS NOT NULL;
  CREATE INDEX periods_by_seal ON periods (sealed, period);
  CREATE TABLE partial_sums (
    period INTEGER NOT NULL, application BLOB NOT NULL, gpu INTEGER NOT NULL,
    lane INTEGER NOT NULL, reports INTEGER NOT NULL, sum BLOB NOT NULL,
    UNIQUE (period, application, gpu, lane)) STRICT;
  INSERT INTO partial_sums SELECT period, application, gpu, 0, reports, sum FROM sums;
  DROP TABLE sums;
)sql",
                                                                    R"sql(
  ALTER TABLE partial_sums RENAME TO old_sums;
  CREATE TABLE partial_sums (
    period INTEGER NOT NULL, application BLOB NOT NULL, gpu INTEGER NOT NULL,
    lane INTEGER NOT NULL, reports INTEGER NOT NULL, sum BLOB NOT NULL, reach INTEGER NOT NULL,
    application_sum BLOB NOT NULL, UNIQUE (period, application, gpu, lane, reach)) STRICT;
  INSERT INTO partial_sums SELECT *, 0, x'' FROM old_sums;
  DROP TABLE old_sums;
  ALTER TABLE unmatched RENAME TO old_unmatched;
  CREATE TABLE unmatched (
    period INTEGER, fingerprint BLOB, reports INTEGER NOT NULL, level INTEGER,
    PRIMARY KEY (period, level, fingerprint)) STRICT, WITHOUT ROWID;
  INSERT INTO unmatched SELECT *, 0 FROM old_unmatched;
  DROP TABLE old_unmatched;
  CREATE TABLE carried_sums (
    last_period INTEGER NOT NULL, application BLOB NOT NULL, level INTEGER NOT NULL,
    reach INTEGER NOT NULL, reports INTEGER NOT NULL, application_sum BLOB NOT NULL) STRICT;
  CREATE TABLE unreleased (
    last_period INTEGER NOT NULL, application BLOB NOT NULL, level INTEGER NOT NULL,
    reports INTEGER NOT NULL, periods INTEGER NOT NULL, was_named INTEGER NOT NULL) STRICT;
)sql",
                                                                    R"sql(
  CREATE TABLE members (
    period INTEGER, application BLOB, gpu INTEGER, reach INTEGER, id BLOB,
    PRIMARY KEY (period, id)) STRICT, WITHOUT ROWID;
  ALTER TABLE carried_sums ADD COLUMN members BLOB NOT NULL DEFAULT x'';
  ALTER TABLE periods ADD COLUMN share_request BLOB;
)sql"});

// toast_tuple_target keeps a sum within its row, if it fits into a page. EXTERNAL spares a larger
// one the attempt to compress it at every write, which ciphertexts and shares always defeat.
constexpr auto kPostgresMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE owner (id BYTEA PRIMARY KEY);
  CREATE TABLE catalog (
    fingerprint BYTEA NOT NULL, application BYTEA NOT NULL, discovered BIGINT NOT NULL,
    added BIGINT NOT NULL, removed BIGINT, last_seen BIGINT NOT NULL);
  CREATE INDEX catalog_by_application ON catalog (application);
  CREATE INDEX catalog_by_revision ON catalog (coalesce(removed, added));
  CREATE TABLE periods (
    period BIGINT PRIMARY KEY, catalog BIGINT NOT NULL, reports BIGINT NOT NULL, release BYTEA,
    sealed BIGINT NOT NULL);
  CREATE INDEX open_periods ON periods (period) WHERE release IS NULL;
  CREATE INDEX periods_by_seal ON periods (sealed, period);
  CREATE TABLE report_ids (period BIGINT, id BYTEA, PRIMARY KEY (period, id));
  CREATE TABLE spent_tokens (period BIGINT, nonce BYTEA, PRIMARY KEY (period, nonce));
  CREATE TABLE unmatched (
    period BIGINT, fingerprint BYTEA, reports BIGINT NOT NULL, PRIMARY KEY (period, fingerprint));
  CREATE TABLE partial_sums (
    period BIGINT, application BYTEA, gpu BIGINT, lane BIGINT, reports BIGINT NOT NULL,
    sum BYTEA NOT NULL, PRIMARY KEY (period, application, gpu, lane))
    WITH (toast_tuple_target = 8160)
)sql",
                                                                      R"sql(
  ALTER TABLE partial_sums ADD COLUMN reach BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN application_sum BYTEA NOT NULL DEFAULT '', DROP CONSTRAINT partial_sums_pkey,
    ADD PRIMARY KEY (period, application, gpu, lane, reach);
  ALTER TABLE unmatched ADD COLUMN level BIGINT NOT NULL DEFAULT 0, DROP CONSTRAINT unmatched_pkey,
    ADD PRIMARY KEY (period, level, fingerprint);
  CREATE TABLE carried_sums (
    last_period BIGINT NOT NULL, application BYTEA NOT NULL, level BIGINT NOT NULL,
    reach BIGINT NOT NULL, reports BIGINT NOT NULL, application_sum BYTEA NOT NULL);
  CREATE TABLE unreleased (
    last_period BIGINT NOT NULL, application BYTEA NOT NULL, level BIGINT NOT NULL,
    reports BIGINT NOT NULL, periods BIGINT NOT NULL, was_named BIGINT NOT NULL)
)sql",
                                                                      R"sql(
  CREATE TABLE members (
    period BIGINT, application BYTEA NOT NULL, gpu BIGINT NOT NULL, reach BIGINT NOT NULL, id BYTEA,
    PRIMARY KEY (period, id));
  ALTER TABLE carried_sums ADD COLUMN members BYTEA NOT NULL DEFAULT '';
  ALTER TABLE periods ADD COLUMN share_request BYTEA
)sql",
                                                                      R"sql(
  ALTER TABLE partial_sums ALTER COLUMN sum SET STORAGE EXTERNAL,
    ALTER COLUMN application_sum SET STORAGE EXTERNAL
)sql"});

constexpr auto kTables = std::to_array<storage::Table>({
    {"catalog", "fingerprint, application, discovered, added, removed, last_seen"},
    {"periods", "period, catalog, reports, release, sealed, share_request"},
    {"report_ids", "period, id"},
    {"spent_tokens", "period, nonce"},
    {"unmatched", "period, fingerprint, reports, level"},
    {"partial_sums", "period, application, gpu, lane, reports, sum, reach, application_sum"},
    {"members", "period, application, gpu, reach, id"},
    {"carried_sums", "last_period, application, level, reach, reports, application_sum, members"},
    {"unreleased", "last_period, application, level, reports, periods, was_named"},
});

// "PNRA" and "PNRB"
constexpr storage::Format kFormat = {
    {{"aggregator", 0x504E5241, kSqliteMigrations}, kPostgresMigrations},
    {"aggregator's backup", 0x504E5242, kSqliteMigrations},
    kTables};

}  // namespace

const storage::Format& StoreFormat() { return kFormat; }

}  // namespace penrose::aggregator
