#pragma once

#include "common/base/json.h"
#include "fleet/roles/collector/store.h"
#include "fleet/simulation/applications.h"

namespace penrose::simulation {

// Follows reports from the application that they are of to the name that they come out under.
class Attribution {
 public:
  void Name(const protocol::ApplicationId& id, size_t application) {
    applications_by_id_[id] = application;
  }
  // `gpu_ns` is the active time that the reports carry together.
  void Add(const protocol::Cohort& cohort, const ProgramKey& key, int64_t reports, double gpu_ns);
  // Ends a period.
  void Release(std::span<const collector::CohortResult> results);

  // The application that was given the id; or, if it was discovered, that had most of its reports
  // in the first period that it had any.
  std::optional<size_t> ApplicationOf(const protocol::ApplicationId& id) const;

  // Among the reports that have a fingerprint.
  Json Accuracy(const Applications& applications) const;
  // Where the fleet's active time, of which there was so much, ended up.
  Json GpuTime(double total_ns) const;

 private:
  struct Amount {
    int64_t reports = 0;
    double gpu_ns = 0;

    void operator+=(const Amount& more) {
      reports += more.reports;
      gpu_ns += more.gpu_ns;
    }
  };
  // An application and a model.
  using Source = std::pair<size_t, size_t>;

  void AssignDiscoveredIds();

  std::map<protocol::ApplicationId, size_t> applications_by_id_;
  // Of the open period.
  std::map<protocol::Cohort, std::map<Source, Amount>> cohorts_;
  std::map<Source, std::map<protocol::ApplicationId, Amount>> matches_;
  std::map<std::string, double> released_ns_;
};

// Null if there is no whole.
inline Json ShareOf(double part, double whole) { return whole > 0 ? Json(part / whole) : Json(); }

}  // namespace penrose::simulation
