#include "fleet/protocol/application.h"

#include "common/base/error.h"

namespace penrose::protocol {
namespace {

constexpr uint8_t kCatalogVersion = 1;
constexpr std::string_view kRandomPrefix = "app-";

constexpr auto kReservedNames = std::to_array<std::pair<ApplicationId, std::string_view>>(
    {{kOtherApplication, "other"}, {kIdleApplication, "idle"}, {kUntracedApplication, "untraced"}});

}  // namespace

std::string DefaultName(const ApplicationId& id) {
  for (const auto& [reserved, name] : kReservedNames) {
    if (id == reserved) return std::string(name);
  }
  return std::string(kRandomPrefix) + ShortId(id);
}

bool IsDefaultName(std::string_view name) {
  if (std::ranges::any_of(kReservedNames,
                          [&](const auto& reserved) { return reserved.second == name; })) {
    return true;
  }
  return name.starts_with(kRandomPrefix) &&
         name.size() == kRandomPrefix.size() + ShortId(kOtherApplication).size() &&
         name.find_first_not_of("0123456789abcdef", kRandomPrefix.size()) == std::string_view::npos;
}

Bytes EncodeCatalog(const Task& task, std::span<const CatalogEntry> entries) {
  ByteWriter out;
  out.Put(kCatalogVersion).Put(task.id()).Put(static_cast<uint32_t>(entries.size()));
  for (const CatalogEntry& entry : entries)
    out.Put(entry.application).Put(entry.fingerprint.Encode());
  return out.Finish();
}

std::vector<CatalogEntry> DecodeCatalog(const Task& task, ByteView message) {
  constexpr std::string_view kWhat = "the catalog";
  ByteReader in(message, kWhat);
  in.ExpectVersion(kCatalogVersion);
  task.RequireId(in.Take(sizeof(TaskId)), kWhat);
  std::vector<CatalogEntry> entries;
  for (auto left = in.Take<uint32_t>(); left > 0; --left) {
    entries.push_back({in.TakeArray<sizeof(ApplicationId)>(),
                       profile::Fingerprint::Decode(in.Take(profile::Fingerprint::kBytes))});
  }
  in.ExpectEnd();
  return entries;
}

}  // namespace penrose::protocol
