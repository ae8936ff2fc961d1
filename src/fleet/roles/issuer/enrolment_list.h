#pragma once

#include "fleet/roles/issuer/store.h"
#include "present/table.h"

// What `penrose enrolment list` shows.
namespace penrose::issuer {

struct EnrolmentUsage : Enrolment {
  // Tokens, in one period.
  int64_t issued = 0;
};

std::vector<EnrolmentUsage> ListEnrolments(Store& store, protocol::Period period);

present::Table<EnrolmentUsage> EnrolmentTable();

}  // namespace penrose::issuer
