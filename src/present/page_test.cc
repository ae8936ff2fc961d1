#include "present/page.h"

#include "support/fixtures.h"

namespace penrose::present {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Page, UsersTextCannotBecomeMarkup) {
  const std::string name = "</script><!--</title><b>&amp;\xFF";
  const std::string page = Render({.title = name, .data = ToText({{"name", name}}, -1)});
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
  EXPECT_THAT(page, Not(HasSubstr("<!--")));
  EXPECT_THAT(page, HasSubstr("&lt;b>&amp;amp;"));
  const size_t start = page.find("{\"name\"");
  EXPECT_EQ(Json::parse(page.substr(start, page.find("</script>") - start))["name"],
            "</script><!--</title><b>&amp;\uFFFD");
}

TEST(Page, AllowsOnlyItsOwnScripts) {
  EXPECT_THAT(Render({.scripts = {"abc"}}),
              HasSubstr("script-src 'sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=' \""));
}

}  // namespace
}  // namespace penrose::present
