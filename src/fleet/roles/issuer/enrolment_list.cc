#include "fleet/roles/issuer/enrolment_list.h"

namespace penrose::issuer {

std::vector<EnrolmentUsage> ListEnrolments(Store& store, protocol::Period period) {
  std::vector<EnrolmentUsage> rows;
  for (const Enrolment& enrolment : store.Enrolments())
    rows.push_back({enrolment, store.CountIssued(enrolment.name, period)});
  return rows;
}

present::Table<EnrolmentUsage> EnrolmentTable() {
  using Row = EnrolmentUsage;
  return present::Table<Row>()
      .Add("name", "Name", &Row::name, present::Unit::kSentence)
      .Add("gpus", "GPUs", &Row::gpus)
      .Add("issued", "Tokens for the open period", &Row::issued)
      .Add("revoked", "", &Row::is_revoked)
      .ShownAs([](const Row& row) { return row.is_revoked ? "revoked" : ""; })
      .InText({"name", "gpus", "issued", "revoked"});
}

}  // namespace penrose::issuer
