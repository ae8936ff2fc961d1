#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Where messages go, and how large they may be. docs/auditor/protocol.md describes each exchange.
namespace penrose::protocol {

// At the relay.
constexpr std::string_view kRelayPath = "/v1/relay";
// At the aggregator, for the relay (RFC 9540).
constexpr std::string_view kGatewayPath = "/.well-known/ohttp-gateway";
// Inside the encapsulation.
constexpr std::string_view kReportsPath = "/v1/reports";
// At the issuer. A period number follows the last two, and "?task=ID" may follow all. The gateway
// also answers at the first two: with any succession added, and with the key's id.
constexpr std::string_view kDirectoryPath = "/v1/directory";
constexpr std::string_view kTokenKeysPath = "/v1/token-keys/";
constexpr std::string_view kTokensPath = "/v1/tokens/";
// At the aggregator, for the collector. A period number follows kReleaseAfterPath.
constexpr std::string_view kCatalogPath = "/v1/catalog";
constexpr std::string_view kReleaseAfterPath = "/v1/releases/after/";
// At the helper, for the aggregator.
constexpr std::string_view kVerificationsPath = "/v1/verifications";
constexpr std::string_view kSharesPath = "/v1/shares";

constexpr std::string_view kReportMediaType = "application/x-penrose-report";
constexpr std::string_view kCatalogMediaType = "application/x-penrose-catalog";
constexpr std::string_view kReleaseMediaType = "application/x-penrose-release";
constexpr std::string_view kHelperMediaType = "application/x-penrose-helper";
constexpr std::string_view kTokenKeyMediaType = "application/x-penrose-token-key";
constexpr std::string_view kTokenRequestMediaType = "application/private-token-request";
constexpr std::string_view kTokenResponseMediaType = "application/private-token-response";

constexpr size_t kMaxEncapsulatedBytes = 65536;
constexpr size_t kMaxCatalogBytes = size_t{64} << 20;
constexpr size_t kMaxVerificationBytes = size_t{8} << 20;
// Also of a request for the helper's shares, and of its answer.
constexpr size_t kMaxReleaseBytes = size_t{1} << 30;
// Every answer to a report is padded to this, so that the relay cannot tell which it is.
constexpr size_t kAcknowledgementBytes = 512;

// Bearer tokens: the collector's, the aggregator's, and an enrolled owner's.
constexpr size_t kCollectorTokenBytes = 32;
constexpr size_t kAggregatorTokenBytes = 32;
constexpr size_t kEnrolmentKeyBytes = 32;

// Of the gateway's, the helper's and the issuer's answers.
enum Status : uint16_t {
  kAccepted = 200,
  kMalformed = 400,
  kNotAdmitted = 401,
  kOtherTask = 403,
  kTokenSpent = 409,
  kPeriodClosed = 410,
  kUnprocessable = 422,
  kPeriodNotOpen = 425,
  kPeriodFull = 429,
  kUnavailable = 503,
};

}  // namespace penrose::protocol
