#pragma once

#include "common/base/json.h"
#include "fleet/dashboard/query.h"
#include "fleet/decisions/changes.h"
#include "fleet/decisions/whatif.h"

// The designer's questions, as the command line, the API and the page get their answers.
// docs/designer/decisions.md has the fields and the keys.
namespace penrose::dashboard {

struct Answer {
  Json json;
  std::string text;
};

// These take their own fields from the query, and fail with a QueryError or NotReleased.
Answer AnswerWhatIf(const collector::Archive& archive, Query& query);
Answer AnswerChanges(const collector::Archive& archive, Query& query);

struct SuiteTrace {
  std::string file;
  profile::Profile profile;
};
// Fails if a trace has no durations.
Answer AnswerSuite(const collector::Archive& archive, const Query& query,
                   std::span<const SuiteTrace> traces);

// The shares of precisions, libraries and families, of the fleet and of each model, over time.
Json TrendsToJson(const collector::Archive& archive, std::span<const protocol::Period> periods);

// The parts of those answers that the page has too.
Json WallTimeToJson(decisions::Target target, const collector::Pool& shown,
                    const profile::Layout& layout);
Json ChangesToJson(const decisions::Changes& changes);

}  // namespace penrose::dashboard
