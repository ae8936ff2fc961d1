#include "present/page.h"

#include "common/base/text.h"
#include "common/crypto/base64.h"
#include "common/crypto/hash.h"

namespace penrose::present {
namespace {

constexpr std::string_view kFrame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; img-src data:; style-src {}; script-src {}{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}<script id="data" type="application/json">{}</script>
{}</body>
</html>
)";

std::string Replace(std::string_view text, char special, std::string_view escape) {
  std::string escaped;
  for (const char& c : text) escaped += c == special ? escape : std::string_view(&c, 1);
  return escaped;
}

std::string HashSource(std::string_view content) {
  return fmt::format("'sha256-{}'", crypto::ToBase64(crypto::Sha256(AsBytes(content))));
}

}  // namespace

std::string Render(const Page& page) {
  std::string allowed;
  std::string scripts;
  for (const std::string_view script : page.scripts) {
    allowed += HashSource(script) + " ";
    scripts += fmt::format("<script>{}</script>\n", script);
  }
  // Without a "<", no text can end its element or open a comment.
  const std::string title = Replace(Replace(Printable(page.title), '&', "&amp;"), '<', "&lt;");
  const std::string data = Replace(page.data, '<', "\\u003c");
  return fmt::format(kFrame, HashSource(page.style), allowed,
                     page.calls_its_server ? "; connect-src 'self'" : "", title, page.style,
                     page.body, data, scripts);
}

}  // namespace penrose::present
