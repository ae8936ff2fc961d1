#include "fleet/deployment/succeeded.h"

#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/deployment/role_folder.h"
#include "fleet/protocol/succession.h"

namespace penrose::deployment {
namespace {

constexpr std::string_view kMarkFile = "succeeded";

}  // namespace

void MarkSucceeded(std::string_view role, const Path& location, const Path& newest) {
  const Path mark = FolderOfRole(role, location) / kMarkFile;
  const std::string text = canonical(FolderOfRole(role, newest)).string() + "\n";
  // A full disk must not keep a server from starting again.
  if (!exists(mark) || ReadFile(mark) != text) WriteFile(mark, text);
}

std::string WhySucceeded(std::string_view role, const Path& location) {
  const Path mark = FolderOfRole(role, location) / kMarkFile;
  if (!exists(mark)) return "";
  return fmt::format(
      "this folder's task has been succeeded, and the {} has moved on to {}; if it has come back "
      "for good, remove {}",
      role, Printable(Trim(ReadFile(mark))), mark.string());
}

void RequireSwitchedTo(std::string_view role, const Path& location, const Clock& clock) {
  const Path folder = FolderOfRole(role, location);
  const Path file = folder / protocol::kSuccessionFile;
  if (!exists(file)) return;
  const UnixSeconds starts =
      About(file.string(), [&] { return protocol::Succession::StartIn(ReadFile(file)); });
  if (clock.Now() >= starts) return;
  Fail(
      "agents report to the task before this one until {}, so {}.toml in {} still needs its "
      "`predecessor`; only if that folder is lost, remove {}",
      FormatUtc(starts), role, folder.string(), file.string());
}

}  // namespace penrose::deployment
