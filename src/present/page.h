#pragma once

#include "common/base/json.h"

namespace penrose::present {

// One self-contained page. Only `title` and `data` may hold users' text.
struct Page {
  std::string title;
  std::string_view style;
  std::string_view body;
  // JSON, which scripts find in the element with the id "data".
  std::string data;
  std::vector<std::string_view> scripts;
  // Its scripts may fetch from where the page came.
  bool calls_its_server = false;
};

// The page's content security policy lets it run its own scripts and load nothing.
std::string Render(const Page& page);

// Embedded at build time: the source of Chart.js, and the style of all pages.
std::string_view ChartLibrary();
std::string_view PageStyle();

}  // namespace penrose::present
