#include "fleet/roles/agent/following.h"

#include <fmt/format.h>

#include "common/base/json.h"
#include "fleet/protocol/succession.h"
#include "fleet/roles/agent/state_folder.h"

namespace penrose::agent {
namespace {

using protocol::Succession;

constexpr std::string_view kNewsFormat = "penrose-task-news";
constexpr int kNewsVersion = 1;

// Of one task. The signed texts are verified again whenever they are used.
struct News {
  static Path FileOf(const Options& options) {
    return options.state_folder / fmt::format("task-{}.json", protocol::ShortId(options.task.id()));
  }

  // A user who may not enter the state folder has none.
  static News Load(const Options& options) {
    std::error_code ignored;
    if (!exists(FileOf(options), ignored)) return {};
    return About(FileOf(options).string(), [&] {
      const Json json = ParseDocument(ReadFile(FileOf(options)), kNewsFormat, kNewsVersion);
      News news{TextMember(json, "directory"), TextMember(json, "succession"),
                IntegerMember(json, "sightings"), IntegerMember(json, "other_successors")};
      if (json.contains("switches_at")) news.switches_at = IntegerMember(json, "switches_at");
      return news;
    });
  }

  void Save(const Options& options) const {
    Json json = NewDocument(kNewsFormat, kNewsVersion);
    json.update({{"directory", directory},
                 {"succession", succession},
                 {"sightings", sightings},
                 {"other_successors", other_successors}});
    if (switches_at) json["switches_at"] = *switches_at;
    const StateFolder created(options.state_folder);
    WriteFile(FileOf(options), ToText(json));
  }

  // Both are empty until one is seen.
  std::string directory;
  std::string succession;
  int64_t sightings = 0;
  int64_t other_successors = 0;
  std::optional<UnixSeconds> switches_at;
};

// Only its expiry may change, since new keys could be meant for one owner.
UnixSeconds ExpiryOfRenewal(const Options& options, std::string_view text) {
  const protocol::Directory renewed = protocol::Directory::Verify(options.task, text);
  if (!renewed.HasKeysOf(options.directory))
    Fail("the renewed key directory has other keys, which only a successor task may have");
  return renewed.expires;
}

UnixSeconds ExpiryOf(const Options& options, const News& news) {
  if (news.directory.empty()) return options.directory.expires;
  return std::max(options.directory.expires, ExpiryOfRenewal(options, news.directory));
}

std::string WhyNotToFollow(const Options& options, const News& news, const protocol::Task& next) {
  const protocol::TaskParameters& before = options.task.parameters();
  const protocol::TaskParameters& after = next.parameters();
  if (!options.follows_successors) return "agent.toml has follow_successors = false";
  if (news.other_successors > 0)
    return "the operator has signed more than one, which could mark this owner's reports";
  if (const std::vector<std::string> lines = options.requirements.SettingsToAccept(after);
      !lines.empty()) {
    return fmt::format("it is weaker than this owner's floor; to accept it, put in agent.toml: {}",
                       fmt::join(lines, "; "));
  }
  // The floor has no setting for whom the owner must trust.
  if (before.has_helper() && !after.has_helper())
    return "it has no helper, so fewer parties could read a report";
  return after.needs_tokens == before.needs_tokens ? "" : "it admits reports in another way";
}

Outlook OutlookFrom(const Options& options, const News& news) {
  Outlook outlook{.directory_expires = ExpiryOf(options, news), .sightings = news.sightings};
  if (news.succession.empty()) return outlook;
  const protocol::Task next = Succession::Verify(options.task, news.succession).successor;
  outlook.successor = next.id();
  outlook.refusal = WhyNotToFollow(options, news, next);
  if (outlook.refusal.empty()) outlook.switches_at = news.switches_at;
  return outlook;
}

// A switch counts once so many of the old task's periods have passed since.
Options Follow(Options options, UnixSeconds now, int64_t periods_since) {
  while (true) {
    const News news = News::Load(options);
    const Outlook outlook =
        About(News::FileOf(options).string(), [&] { return OutlookFrom(options, news); });
    options.directory.expires = outlook.directory_expires;
    const int64_t delay = periods_since * options.task.parameters().period_seconds;
    if (!outlook.switches_at || now < *outlook.switches_at + delay) return options;
    const Succession succession = Succession::Verify(options.task, news.succession);
    options.predecessor = std::make_shared<const Options>(options);
    options.switched_at = *outlook.switches_at;
    options.task = succession.successor;
    options.directory = protocol::Directory::Verify(options.task, succession.directory);
  }
}

void NoteSuccession(const Options& options, const std::string& text, UnixSeconds now, News& news) {
  const Succession seen = Succession::Verify(options.task, text);
  // The switch has happened, and nothing can undo it.
  if (news.switches_at && now >= *news.switches_at && OutlookFrom(options, news).switches_at)
    return;
  if (news.succession.empty()) news.succession = text;
  const Succession first = Succession::Verify(options.task, news.succession);
  const bool is_same = seen.successor.id() == first.successor.id() && seen.starts == first.starts &&
                       seen.directory == first.directory;
  ++(is_same ? news.sightings : news.other_successors);
  news.switches_at.reset();
  if (news.sightings < kSightingsToFollow ||
      !WhyNotToFollow(options, news, first.successor).empty())
    return;
  // An agent that learns of it late finishes the period that it is measuring.
  news.switches_at = std::max(first.starts, options.task.StartOf(options.task.OpenPeriod(now) + 2));
}

}  // namespace

Options ForMeasuring(Options configured, UnixSeconds now) {
  return Follow(std::move(configured), now, 0);
}

Options ForOpenPeriod(Options configured, UnixSeconds now) {
  return Follow(std::move(configured), now, 1);
}

Outlook OutlookOf(const Options& options) { return OutlookFrom(options, News::Load(options)); }

std::string OutlookToText(const Outlook& outlook) {
  if (!outlook.successor) return "knows of no successor to its task";
  const std::string task = "task " + protocol::ShortId(*outlook.successor);
  if (!outlook.refusal.empty())
    return fmt::format("will not follow the fleet to {}: {}", task, outlook.refusal);
  if (outlook.switches_at)
    return fmt::format("will follow the fleet to {} at {}", task, FormatUtc(*outlook.switches_at));
  return fmt::format("has seen the successor, {}, in {} of the {} answers that it takes", task,
                     std::min(outlook.sightings, kSightingsToFollow - 1), kSightingsToFollow);
}

Outlook AskForNews(const Options& options, Reporter& reporter, const Clock& clock) {
  const std::string answer = reporter.FetchDirectory();
  News news = News::Load(options);
  const UnixSeconds expires = ExpiryOfRenewal(options, answer);
  if (expires > ExpiryOf(options, news)) {
    news.directory = answer;
    news.Save(options);
  }
  reporter.ExtendDirectory(ExpiryOf(options, news));
  if (const Json json = Json::parse(answer); json.contains("succession")) {
    NoteSuccession(options, TextMember(json, "succession"), clock.Now(), news);
    news.Save(options);
  }
  return OutlookFrom(options, news);
}

}  // namespace penrose::agent
