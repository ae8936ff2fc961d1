#include "fleet/deployment/backup.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/deployment/succeeded.h"

namespace penrose::cli {
namespace {

struct BackupArguments {
  std::string role;
  std::string file;
  std::string dir = ".";
  bool json = false;

  void Declare(Command command) {
    command.Argument("ROLE", role, "issuer, aggregator, helper or collector");
    command.Argument("FILE", file, "The backup");
    command.DirOption(dir, "The role's folder, or the one that `penrose init` made");
    command.JsonFlag(json);
  }

  void Validate() const {
    if (role != "issuer" && role != "aggregator" && role != "helper" && role != "collector")
      Fail<UsageError>("ROLE is issuer, aggregator, helper or collector, not \"{}\"",
                       Excerpt(role));
    if (!Path(file).has_filename()) Fail<UsageError>("FILE must name a file");
  }
};

struct Backup : BackupArguments {
  void Run() const {
    Validate();
    RefuseStandardOutput({"FILE", file}, "a database");
    deployment::BackUp(role, dir, file);
    if (const std::string why = deployment::WhySucceeded(role, dir); !why.empty())
      Warn("back up the successor too: " + why);
    Write(json ? ToText({{"role", role}, {"file", file}, {"bytes", file_size(Path(file))}})
               : fmt::format("Copied the {}'s database to {}. Its settings and keys are not in "
                             "it: keep a copy of those too.\n",
                             role, Printable(file)));
  }
};

struct Restore : BackupArguments {
  void Run() const {
    Validate();
    const int64_t withheld = deployment::Restore(role, dir, file, SystemClock());
    if (withheld > 0) {
      Warn(fmt::format("withheld {} of periods that may have been released since the backup",
                       Count(withheld, "report")));
    }
    if (role == "issuer") Warn("enrolments revoked since the backup are valid again");
    if (role == "helper") Warn("a sum is lost if it has a report that came after the backup");
    Write(json ? ToText({{"role", role}, {"file", file}, {"withheld_reports", withheld}})
               : fmt::format("Restored the {}'s database from {}.\n", role, Printable(file)));
  }
};

}  // namespace

void AddBackup(Command root) {
  root.Add<Backup>("backup", "Copy a server's database to a file, while it runs");
  root.Add<Restore>("restore", "Give a stopped server the database of a backup");
}

}  // namespace penrose::cli
