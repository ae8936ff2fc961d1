#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/deployment/succeeded.h"
#include "fleet/protocol/routes.h"
#include "fleet/roles/issuer/enrolment_list.h"
#include "fleet/roles/issuer/options.h"

namespace penrose::cli {
namespace {

// What each of the commands takes.
struct IssuerFolder {
  std::string dir = ".";
  bool json = false;

  void Declare(Command command) {
    command.DirOption(dir, "The issuer's folder, or the one that `penrose init` made");
    command.JsonFlag(json);
  }

  // The issuer goes by the enrolments of its newest task alone.
  issuer::Options LoadOptions() const {
    issuer::Options options = issuer::Options::Load(dir);
    if (const std::string why = deployment::WhySucceeded("issuer", dir); !why.empty())
      Fail("{}", why);
    return options;
  }

  issuer::Store OpenStore() const {
    const issuer::Options options = LoadOptions();
    return {options.database, options.task.id()};
  }
};

struct NamedEnrolment : IssuerFolder {
  std::string name;

  void Declare(Command command) {
    command.Argument("NAME", name, "What the issuer calls the owner");
    IssuerFolder::Declare(command);
  }
};

struct SetQuota : NamedEnrolment {
  std::optional<int64_t> gpus;

  void Declare(Command command) {
    NamedEnrolment::Declare(command);
    command.Option("--gpus", gpus, 1, protocol::kMaxReportsPerPeriod,
                   "The most tokens that the owner gets for one period");
  }

  int64_t Quota() const {
    if (!gpus) Fail<UsageError>("give the owner's number of GPUs with --gpus");
    return *gpus;
  }

  void Run() const {
    const int64_t quota = Quota();
    OpenStore().SetQuota(name, quota);
    Write(json ? ToText({{"name", name}, {"gpus", quota}})
               : fmt::format("{} now has a quota of {}.\n", name, Count(quota, "GPU")));
  }
};

struct Enrol : SetQuota {
  std::string out = "enrolment.key";

  void Declare(Command command) {
    SetQuota::Declare(command);
    command.Option("--out", "FILE", out, "A new file for the owner's key");
  }

  void Run() const {
    const int64_t quota = Quota();
    RefuseStandardOutput({"--out", out}, "a secret key");
    const SecretBytes key(SystemRandom().Draw(protocol::kEnrolmentKeyBytes));
    issuer::Store store = OpenStore();
    db::Transaction transaction = store.Begin();
    store.Enrol(name, quota, key.view());
    WriteSecretKey(out, key.view());
    transaction.Commit();
    Write(json ? ToText({{"name", name}, {"gpus", quota}, {"key_file", out}})
               : fmt::format("Enrolled {} with {}. Give the owner {}, to keep as enrolment.key in "
                             "each machine's agent folder.\n",
                             name, Count(quota, "GPU"), Printable(out)));
  }
};

struct Revoke : NamedEnrolment {
  void Run() const {
    OpenStore().Revoke(name);
    Write(json ? ToText({{"name", name}, {"revoked", true}})
               : fmt::format("{} gets no more tokens. Those that it has cannot be recognised, and "
                             "last for up to four periods.\n",
                             name));
  }
};

struct ListEnrolments : IssuerFolder {
  void Run() const {
    const issuer::Options options = LoadOptions();
    issuer::Store store(options.database, options.task.id());
    const protocol::Period open = options.task.OpenPeriod(SystemClock().Now());
    const std::vector<issuer::EnrolmentUsage> enrolments = issuer::ListEnrolments(store, open);
    const auto table = issuer::EnrolmentTable();
    if (json) {
      Write(ToText({{"period", open}, {"enrolments", table.ToJson(enrolments)}}));
    } else {
      Write(enrolments.empty() ? "No owner is enrolled.\n" : table.ToText(enrolments));
    }
  }
};

}  // namespace

void AddEnrolment(Command root) {
  const Command group = root.AddGroup("enrolment", "Say whose GPUs the issuer admits");
  group.Add<Enrol>("add", "Enrol an owner, and make the key that its machines show");
  group.Add<ListEnrolments>("list", "Show the owners, their quotas and what they have used");
  group.Add<SetQuota>("quota", "Change an owner's quota");
  group.Add<Revoke>("revoke", "Give an owner no more tokens");
}

}  // namespace penrose::cli
