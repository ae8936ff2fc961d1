#pragma once

#include "fleet/simulation/applications.h"
#include "fleet/simulation/result.h"
#include "fleet/simulation/route.h"

namespace penrose::simulation {

// Compares the application that each report really describes with the one that it is released
// under.
class Attribution {
 public:
  // Records that the catalog has `application` under `id`.
  void Name(const protocol::ApplicationId& id, size_t application) {
    applications_by_id_[id] = application;
  }
  // Adds equal reports to the open period. `gpu_ns` is the time that they all stand for.
  void Add(const privacy::Subcohort& subcohort, const ProgramKey& key, int64_t reports,
           double gpu_ns);
  // Time that traced reports give as not traced.
  void AddUntraced(double gpu_ns) { ns_by_outcome_[TimeOutcome::kUntraced] += gpu_ns; }
  // Ends the open period.
  void Release(const Router& router);

  // A discovered id belongs to the application that sent most of its reports in its first period.
  std::optional<size_t> ApplicationOf(const protocol::ApplicationId& id) const;

  AttributionResult Result(const Applications& applications) const;
  // `total_ns` is all of the fleet's active time. What no report accounts for is lost.
  GpuTimeShares GpuTime(double total_ns) const;

 private:
  struct Amount {
    int64_t reports = 0;
    double gpu_ns = 0;

    void operator+=(const Amount& more) {
      reports += more.reports;
      gpu_ns += more.gpu_ns;
    }
  };
  // The true application and GPU model of a report.
  using Source = std::pair<size_t, size_t>;

  void AssignDiscoveredIds();

  std::map<protocol::ApplicationId, size_t> applications_by_id_;
  // The open period's reports; and the time of those that are carried, by application, with the
  // outcome that it is counted under until they are released.
  std::map<privacy::Subcohort, std::map<Source, Amount>> cohorts_;
  std::map<privacy::Subcohort, std::map<std::pair<size_t, TimeOutcome>, double>> carried_;
  // All reports with a fingerprint, by the id that they matched.
  std::map<Source, std::map<protocol::ApplicationId, Amount>> matches_;
  std::map<TimeOutcome, double> ns_by_outcome_;
};

}  // namespace penrose::simulation
