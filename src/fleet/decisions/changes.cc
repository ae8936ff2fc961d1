#include "fleet/decisions/changes.h"

#include <numbers>

#include "fleet/privacy/calibration.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::decisions {
namespace {

using collector::Speed;

// However certain, a smaller change is not worth a reader's time.
constexpr double kLeastChangeOfSpeed = 0.02;
constexpr double kLeastChangeOfShare = 0.01;
// A driver is named if its share of the application's reports has risen by this much.
constexpr double kLeastUptake = 0.1;

// Noise alone makes up a few reports of some driver now and then, at any speed.
constexpr double kLeastShareInErrors = 2.5;
// An assumption: the variance of a share between one application's reports, over the most that it
// could be.
constexpr double kDispersionOfReports = 0.25;

// A figure's own error says how well it describes the jobs that ran. Two sides also differ by the
// chance of which jobs those were, so both of these add that.
double RelativeError(const Subject& subject, const Speed& speed) {
  return std::hypot(
      speed.error / speed.launches_per_s,
      privacy::kZ95 * speed.spread / std::sqrt(speed.share * subject.reports_with_speed));
}

double ErrorOfDifference(const Subject::Figure& a, const Subject::Figure& b) {
  const double share = (a.shown + b.shown) / 2;
  const double of_jobs =
      kDispersionOfReports * share * (1 - share) * ((1 / a.reports) + (1 / b.reports));
  return std::hypot(a.unbiased.error, b.unbiased.error, privacy::kZ95 * std::sqrt(of_jobs));
}

// Collects comparisons, and keeps those that pass Bonferroni's correction for their number.
class Search {
 public:
  // `sides` has the fields that say what is compared.
  void CompareSpeeds(Change sides, const Subject& of_first, const Speed& first,
                     const Subject& of_second, const Speed& second) {
    const double ratio = second.launches_per_s / first.launches_per_s;
    const double error =
        std::hypot(RelativeError(of_first, first), RelativeError(of_second, second));
    sides.kind = "speed";
    sides.first_value = first.launches_per_s;
    sides.second_value = second.launches_per_s;
    sides.change = ratio - 1;
    sides.error = ratio * error;
    Add(std::move(sides), std::log(ratio), error, kLeastChangeOfSpeed);
  }

  void CompareShares(const Change& sides, const Subject& first, const Subject& second) {
    for (const Subject::Figure& a : first.figures) {
      const auto b = std::ranges::find_if(second.figures, [&](const Subject::Figure& each) {
        return each.kind == a.kind && each.unbiased.name == a.unbiased.name;
      });
      if (b == second.figures.end()) continue;
      Change change = sides;
      change.kind = a.kind;
      change.member = a.unbiased.name;
      change.first_value = a.shown;
      change.second_value = b->shown;
      change.change = b->shown - a.shown;
      const double error = change.error = ErrorOfDifference(a, *b);
      Add(std::move(change), b->unbiased.share - a.unbiased.share, error, kLeastChangeOfShare);
    }
  }

  Changes Finish() {
    Changes changes{comparisons_};
    for (auto& [change, chance] : candidates_) {
      if (chance * static_cast<double>(comparisons_) <= kFalseAlarmChance)
        changes.found.push_back(std::move(change));
    }
    std::ranges::stable_sort(changes.found, {}, [](const Change& one) {
      return one.kind == "speed" ? std::pair(0, one.change) : std::pair(1, -std::abs(one.change));
    });
    return changes;
  }

 private:
  void Add(Change change, double difference, double error, double least) {
    ++comparisons_;
    const double chance =
        error > 0 ? std::erfc(std::abs(difference) * privacy::kZ95 / error / std::numbers::sqrt2)
                  : 1;
    if (std::abs(change.change) >= std::max(least, change.error) && chance <= kFalseAlarmChance)
      candidates_.emplace_back(std::move(change), chance);
  }

  int64_t comparisons_ = 0;
  // Each with the chance of so large a difference where there is none.
  std::vector<std::pair<Change, double>> candidates_;
};

// Among the reports whose driver stands out from the noise.
double ShareOfDriver(const Subject& subject, const std::string& driver) {
  double own = 0;
  double all = 0;
  for (const Speed& speed : subject.speed_by_driver) {
    own += speed.driver == driver ? speed.share : 0;
    all += speed.share;
  }
  return own / all;
}

std::optional<std::string> NewDriver(const Subject& before, const Subject& after) {
  if (before.speed_by_driver.empty()) return std::nullopt;
  std::optional<std::string> driver;
  double most = kLeastUptake;
  for (const Speed& now : after.speed_by_driver) {
    const double rise = ShareOfDriver(after, now.driver) - ShareOfDriver(before, now.driver);
    if (now.driver == "unknown" || rise <= std::max(most, now.share_error)) continue;
    most = rise;
    driver = now.driver;
  }
  return driver;
}

// By name, and then by model.
std::map<std::string, std::map<std::string, const Subject*>> Indexed(
    std::span<const Subject> subjects) {
  std::map<std::string, std::map<std::string, const Subject*>> index;
  for (const Subject& subject : subjects) index[subject.name][subject.gpu] = &subject;
  return index;
}

}  // namespace

std::vector<Subject> SubjectsOf(const collector::Results& results) {
  std::vector<Subject> subjects;
  for (const collector::Pool& pool : results.applications) {
    // What `other` holds changes whenever an application is named.
    if (pool.name == protocol::DefaultName(protocol::kOtherApplication) ||
        pool.time_by_class.empty())
      continue;
    const collector::Pool shown = WithValidShares(pool, results.task.layout());
    const auto reports_of = [&](std::string_view histogram) {
      const auto found = pool.measured_by.find(std::string(histogram));
      return static_cast<double>(found != pool.measured_by.end() ? found->second
                                                                 : pool.measured_by.at("time"));
    };
    Subject& subject = subjects.emplace_back(
        Subject{pool.name, pool.gpu, reports_of("speed"), pool.speed, pool.speed_by_driver});
    for (const collector::FigureGroup& group : collector::kFigureGroups) {
      if (group.member_noun == "family" || group.member_noun == "pressure") continue;
      const double reports = reports_of(group.member_noun);
      for (size_t i = 0; const collector::Estimate& estimate : pool.*group.estimates)
        subject.figures.push_back(
            {group.member_noun, estimate, (shown.*group.estimates)[i++].share, reports});
    }
  }
  return subjects;
}

Changes ChangesBetweenSpans(std::span<const Subject> before, std::span<const Subject> after) {
  Search search;
  auto earlier = Indexed(before);
  for (const Subject& second : after) {
    const Subject* first = earlier[second.name][second.gpu];
    if (first == nullptr) continue;
    Change sides{second.name, second.gpu, "before", "after"};
    search.CompareShares(sides, *first, second);
    sides.driver = NewDriver(*first, second);
    if (first->speed && second.speed)
      search.CompareSpeeds(sides, *first, *first->speed, second, *second.speed);
  }
  return search.Finish();
}

Changes ChangesBetweenModels(std::span<const Subject> subjects) {
  Search search;
  for (auto& [name, models] : Indexed(subjects)) {
    models.erase(std::string(profile::GpuModel::Any().name()));
    for (auto a = models.begin(); a != models.end(); ++a) {
      for (auto b = std::next(a); b != models.end(); ++b) {
        const Change sides{name, "", a->first, b->first};
        const Subject& first = *a->second;
        const Subject& second = *b->second;
        search.CompareShares(sides, first, second);
        if (first.speed && second.speed)
          search.CompareSpeeds(sides, first, *first.speed, second, *second.speed);
      }
    }
  }
  return search.Finish();
}

Changes ChangesBetweenDrivers(std::span<const Subject> subjects) {
  Search search;
  for (const Subject& subject : subjects) {
    const Speed* older = nullptr;
    for (const Speed& newer : subject.speed_by_driver) {
      if (newer.driver == "unknown" || newer.share < kLeastShareInErrors * newer.share_error)
        continue;
      if (older != nullptr)
        search.CompareSpeeds({subject.name, subject.gpu, older->driver, newer.driver}, subject,
                             *older, subject, newer);
      older = &newer;
    }
  }
  return search.Finish();
}

}  // namespace penrose::decisions
