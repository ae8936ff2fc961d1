#pragma once

#include <fmt/core.h>

#include "fleet/ohttp/binary_http.h"
#include "fleet/protocol/routes.h"
#include "fleet/protocol/task.h"

// What an agent encapsulates. Nothing around the content varies between agents, so the gateway
// cannot tell them apart.
namespace penrose::protocol {

inline ohttp::BinaryRequest GatewayRequest(std::string method, std::string path) {
  return {std::move(method), "https", "aggregator", std::move(path)};
}

inline ohttp::BinaryRequest ReportRequest(ByteView report) {
  ohttp::BinaryRequest request = GatewayRequest("POST", std::string(kReportsPath));
  request.fields = {{"content-type", std::string(kReportMediaType)}};
  request.content = AsText(report);
  return request;
}

inline ohttp::BinaryRequest DirectoryRequest() {
  return GatewayRequest("GET", std::string(kDirectoryPath));
}

inline ohttp::BinaryRequest TokenKeyRequest(Period period) {
  return GatewayRequest("GET", fmt::format("{}{}", kTokenKeysPath, period));
}

}  // namespace penrose::protocol
