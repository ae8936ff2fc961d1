#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Where messages go, and how large they may be. docs/protocol.md describes each exchange.
namespace penrose::protocol {

// At the relay.
constexpr std::string_view kRelayPath = "/v1/relay";
// At the aggregator, for the relay (RFC 9540).
constexpr std::string_view kGatewayPath = "/.well-known/ohttp-gateway";
// Inside the encapsulation.
constexpr std::string_view kReportsPath = "/v1/reports";
// At the aggregator, for the collector. A period number follows kReleaseAfterPath.
constexpr std::string_view kCatalogPath = "/v1/catalog";
constexpr std::string_view kReleaseAfterPath = "/v1/releases/after/";

constexpr std::string_view kReportMediaType = "application/x-penrose-report";
constexpr std::string_view kCatalogMediaType = "application/x-penrose-catalog";
constexpr std::string_view kReleaseMediaType = "application/x-penrose-release";

constexpr size_t kMaxEncapsulatedBytes = 16384;
constexpr size_t kMaxCatalogBytes = size_t{64} << 20;
constexpr size_t kMaxReleaseBytes = size_t{1} << 30;
// Every answer to a report is padded to this, so that the relay cannot tell which it is.
constexpr size_t kAcknowledgementBytes = 512;

// The collector's bearer token.
constexpr size_t kCollectorTokenBytes = 32;

// The statuses of an acknowledgement.
enum ReportStatus : uint16_t {
  kAccepted = 200,
  kMalformed = 400,
  kOtherTask = 403,
  kPeriodClosed = 410,
  kPeriodNotOpen = 425,
  kPeriodFull = 429,
  kUnavailable = 503,
};

}  // namespace penrose::protocol
