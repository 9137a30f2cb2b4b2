#include "runtime/common/report/excerpt.h"
#include "runtime/common/report/json.h"
#include "runtime/common/report/text.h"

#include <gmock/gmock.h>

namespace kcheck {
namespace {

using testing::HasSubstr;
using testing::Not;

Finding overflow(unsigned line = 3) {
  return {.kind = "out-of-bounds",
          .kernel = "fill",
          .message = "write to `out[8]`",
          .locations = {{"a.cl", line, 3, 6, "  out[i] = 0;"}},
          .cause = std::to_string(line)};
}

Report report_of(const std::vector<Event> &events) {
  Report report;
  for (const Event &event : events)
    report.add(event);
  return report;
}

TEST(Report, OneCauseIsNewsOnceAndItsCountsAddUp) {
  Report report;
  EXPECT_TRUE(report.add(overflow()));
  EXPECT_FALSE(report.add(overflow()));
  EXPECT_TRUE(report.add(overflow(4)));
  ASSERT_EQ(report.findings().size(), 2);
  EXPECT_EQ(report.findings()[0].count, 2);
  EXPECT_THAT(render_closing(report, {}, {}),
              HasSubstr("a.cl:3:3: note: the out-of-bounds in kernel `fill` came up again, 2 "));
}

TEST(Report, AWarningFailsOnlyIfStrictAndGivesWayToAnError) {
  Finding guessed = overflow();
  guessed.severity = Severity::Warning;
  Report report = report_of({guessed});
  EXPECT_FALSE(report.fails(false));
  EXPECT_TRUE(report.fails(true));
  EXPECT_TRUE(report.add(overflow()));
  EXPECT_TRUE(report.fails(false));
  EXPECT_EQ(report.summary().warnings, 0);
}

TEST(Report, CountsLaunchesAndDistinctSites) {
  const auto site = [](const char *kernel, const char *file, const char *line) {
    return Unchecked{Unchecked::Scope::Site, kernel, "why", {file, 1, 1, 1, line}};
  };
  const Report report = report_of({
      site("one", "<program 1>", "*p = 0;"),
      site("two", "<program 7>", "*p = 0;"),
      site("one", "<program 1>", "*q = 0;"),
      Unchecked{.kernel = "one", .reason = "first", .count = 5},
      Unchecked{.kernel = "one", .reason = "second", .count = 5, .launch_is_counted = true},
  });
  EXPECT_EQ(report.summary().unchecked_sites, 2);
  EXPECT_EQ(report.summary().unchecked_launches, 5);
  EXPECT_FALSE(report.fails(false));
  EXPECT_TRUE(report.fails(true));
}

TEST(Text, IsShapedAsACompilers) {
  Finding finding = overflow();
  finding.notes = {{"declared here", {"a.cl", 1, 5, 3, "int out[8];"}}, {"a hint"}};
  finding.launch = 2;
  finding.host_stack = {"main at app.c:9"};
  EXPECT_EQ(render_event(finding, {.names_launch = true}),
            "a.cl:3:3: error: write to `out[8]` [out-of-bounds]\n"
            "    3 |   out[i] = 0;\n"
            "      |   ^~~~~~\n"
            "a.cl:1:5: note: declared here\n"
            "    1 | int out[8];\n"
            "      |     ^~~\n"
            "  note: a hint\n"
            "  note: in kernel `fill`, launch 2 of its process, enqueued from:\n"
            "    #0 main at app.c:9\n");
  EXPECT_THAT(render_event(finding, {.colour = true}), HasSubstr("\033[1;31merror:\033[0m"));
}

TEST(Text, TheClosingLineSaysWhatWasAndWasNotChecked) {
  EXPECT_EQ(render_closing({}, {"bounds"}, {}),
            "kcheck: no launch was seen, so nothing was checked\n");
  EXPECT_EQ(render_closing(report_of({Launches{1}}), {"bounds"}, {}),
            "kcheck: nothing found in 1 launch; checked bounds, printf and assert\n");
  EXPECT_EQ(render_closing(report_of({Launches{1200}, overflow(), Unchecked{.count = 2}}), {}, {}),
            "kcheck: 1 error in 1,200 launches; checked printf and assert; not fully checked: 2 "
            "launches\n");
}

TEST(Text, UsersTextCannotDriveTheTerminal) {
  const std::string hostile = "\033[2J\n\xc2\x9b\xe2\x80\xae\xe2\x80\xac";
  Finding finding = overflow();
  finding.kernel = finding.message = finding.locations[0].file = hostile;
  finding.locations[0].source_line = hostile;
  finding.host_stack = {hostile};
  const std::string text = render_event(finding, {});
  EXPECT_THAT(text, HasSubstr("<U+001B>[2J<U+000A><U+009B><U+202E><U+202C>"));
  EXPECT_EQ(text.find_first_of("\033\xc2\xe2"), std::string::npos);
}

Excerpt excerpt_at_x(const std::string &line) {
  return excerpt({"a.cl", 1, static_cast<unsigned>(line.find("x[") + 1), 4, line});
}

TEST(Excerpt, TheCaretFollowsWhatATerminalShows) {
  EXPECT_EQ(excerpt_at_x("a\tx[i]").line, "a       x[i]");
  EXPECT_EQ(excerpt_at_x("a\tx[i]").caret, "        ^~~~");
  EXPECT_EQ(excerpt_at_x("/*漢字*/x[i]").caret, "        ^~~~");
  EXPECT_EQ(excerpt_at_x("/*e\u0301*/x[i]").caret, "     ^~~~");
  EXPECT_EQ(excerpt_at_x("\ufeffx[i]").caret, "^~~~");
  EXPECT_EQ(excerpt_at_x("/*\xe9*/x[i]").line, "/*<E9>*/x[i]");
  EXPECT_EQ(excerpt_at_x("/*\xe9*/x[i]").caret, "        ^~~~");
}

TEST(Excerpt, ALongLineIsCutAroundTheCaret) {
  const Excerpt shown = excerpt_at_x(std::string(50000, 'a') + "x[i]" + std::string(50000, 'b'));
  EXPECT_LT(shown.line.size(), 200);
  EXPECT_EQ(shown.line.substr(shown.caret.find('^'), 4), "x[i]");
}

TEST(Json, DoesNotDependOnTheOrderOfEvents) {
  EXPECT_EQ(render_json(report_of({overflow(9), overflow(10)})),
            render_json(report_of({overflow(10), overflow(9)})));
}

TEST(Json, HasFactsAndOnlyValidText) {
  Finding finding = overflow();
  finding.facts = {{"offset", std::int64_t{-4}}, {"object", "caf\xe9\""}};
  const std::string json = render_json(report_of({finding}));
  EXPECT_THAT(json, HasSubstr("\"offset\": -4"));
  EXPECT_THAT(json, HasSubstr("\"object\": \"caf\ufffd\\\"\""));
  EXPECT_THAT(json, Not(HasSubstr("\xe9")));
}

} // namespace
} // namespace kcheck
