#pragma once

#include <set>

#include "common/base/json.h"
#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// The pools of one span as the page has them. They are kept as text, which takes a tenth of the
// memory and is quick to send.
class PageRows {
 public:
  // A span that is only compared with another needs less.
  enum class Use : uint8_t { kMain, kCompared };

  PageRows() = default;
  PageRows(const collector::Results& results, Use use);

  // Those with the most GPU-hours first.
  const std::vector<std::string>& names() const { return names_; }

  // The JSON of a Pooling in types.d.ts. Only the `detailed` applications have histograms; in a
  // compared span, only they have rows.
  std::string ToText(const std::set<std::string>& detailed) const;
  // The JSON of one application's detailed rows.
  std::string RowsOf(const std::string& name) const;

 private:
  // A part of `text_`.
  struct Piece {
    size_t start = 0;
    size_t size = 0;
  };
  struct Row {
    // Empty for all applications together.
    std::string name;
    // Members of a JSON object: its name and model, what else every row has, and its details.
    std::array<Piece, 3> members;
  };

  void Append(const Row& row, bool has_details, std::string& list) const;

  Use use_ = Use::kMain;
  Json span_;
  std::vector<std::string> names_;
  std::vector<Row> rows_;
  // One block, since many small ones would keep the memory around them from the system.
  std::string text_;
};

// To six places, and without white space.
std::string ToShortText(Json data);

}  // namespace penrose::dashboard
