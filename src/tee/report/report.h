#pragma once

#include "tee/bucket_search.h"
#include "tee/calibration.h"
#include "tee/comparison.h"
#include "tee/prediction.h"

// The results of the `tee` commands as JSON, text and a page.
namespace penrose::tee {

Json ToJson(const Comparison& comparison);
std::string ToText(const Comparison& comparison);
std::string ToPage(const Comparison& comparison);

Json ToJson(const Prediction& prediction);
std::string ToText(const Prediction& prediction);
std::string ToPage(const Prediction& prediction);

Json ToJson(const Calibration& calibration);
std::string ToText(const Calibration& calibration);

Json ToJson(const BucketSearch& search);
std::string ToText(const BucketSearch& search);
std::string ToPage(const BucketSearch& search);

// Embedded at build time from web/.
std::string_view DdpBody();
std::string_view DdpScript();

}  // namespace penrose::tee
