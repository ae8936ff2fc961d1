#pragma once

#include "fleet/roles/collector/results.h"

// Which applications differ between two spans, GPU models or drivers by more than their errors
// explain. docs/designer/decisions.md has the test.
namespace penrose::decisions {

// The chance that a search among things that do not differ finds any change.
constexpr double kFalseAlarmChance = 0.01;

// What is compared of one named application on one GPU model. It is much smaller than its pool.
struct Subject {
  struct Figure {
    // "class", "precision" or "library".
    std::string_view kind;
    collector::Estimate unbiased;
    double shown = 0;
    double reports = 0;
  };

  std::string name;
  std::string gpu;
  double reports_with_speed = 0;
  std::optional<collector::Speed> speed;
  std::vector<collector::Speed> speed_by_driver;
  std::vector<Figure> figures;
};

std::vector<Subject> SubjectsOf(const collector::Results& results);

struct Change {
  std::string name;
  // Empty where models are compared.
  std::string gpu;
  // The sides: "before" and "after", two models, or two drivers.
  std::string first;
  std::string second;
  // "speed", or a figure's kind with its name.
  std::string kind;
  std::string member;
  // Launches a second, or shares as they are shown.
  double first_value = 0;
  double second_value = 0;
  // For a speed, both are relative to the first side's.
  double change = 0;
  double error = 0;
  // For a speed between two spans: the driver to which the application has moved, if it has.
  std::optional<std::string> driver;
};

struct Changes {
  int64_t comparisons = 0;
  // Speeds come first, from the largest loss; then shares, from the largest change.
  std::vector<Change> found;
};

Changes ChangesBetweenSpans(std::span<const Subject> before, std::span<const Subject> after);
// Of each pair of an application's models.
Changes ChangesBetweenModels(std::span<const Subject> subjects);
// Of each driver against the one before it. Only speeds are known by driver.
Changes ChangesBetweenDrivers(std::span<const Subject> subjects);

}  // namespace penrose::decisions
