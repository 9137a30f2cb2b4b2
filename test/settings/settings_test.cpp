#include "runtime/common/settings/settings.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace kcheck {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SettingsTest : public testing::Test {
protected:
  void SetUp() override {
    for (const Option &option : options())
      unsetenv(option.variable);
  }

  static Settings with(std::string_view name, const std::vector<std::string> &values) {
    export_option(*std::ranges::find(options(), name, &Option::name), values);
    return settings_from_environment();
  }

  static std::string refusal(std::string_view name, const std::string &value) {
    try {
      with(name, {value});
    } catch (const SettingError &error) {
      return error.what();
    }
    return "accepted";
  }

  static std::array<bool, 3> checks(const std::string &list) {
    const Checks parsed = with("checks", {list}).checks;
    return {parsed.bounds, parsed.loops, parsed.races};
  }
};

TEST_F(SettingsTest, ChecksAreListedOrRemoved) {
  EXPECT_THAT(checks("bounds,races"), ElementsAre(true, false, true));
  EXPECT_THAT(checks("loops, races"), ElementsAre(false, true, true));
  EXPECT_THAT(checks("-races"), ElementsAre(true, true, false));
  EXPECT_THAT(checks("-uninit,-bounds"), ElementsAre(false, true, true));
  EXPECT_THAT(checks("none"), ElementsAre(false, false, false));
}

// Program binaries hold a request, in which the checks are a CBOR array.
TEST(Checks, AreStoredByPositionAndOffWhereNotListed) {
  EXPECT_THAT(decode_request("\x82\x80\x85\xf4\xf5\xf4\xf4\xf5").checks.names(),
              ElementsAre("loops", "uninit"));
  EXPECT_THAT(decode_request("\x82\x80\x86\xf5\xf4\xf5\xf4\xf4\xf5").checks.names(),
              ElementsAre("bounds", "races", "arithmetic"));
}

TEST_F(SettingsTest, ABadValueNamesItsOptionAndCause) {
  EXPECT_THAT(refusal("checks", "race"), HasSubstr("--checks: there is no check 'race'"));
  EXPECT_THAT(refusal("loop-cap", "-1"), HasSubstr("--loop-cap: '-1' is not a whole number"));
  EXPECT_THAT(refusal("loop-cap", "18446744073709551616"), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal("item", "1,,2"), HasSubstr("not a global id"));
  EXPECT_THAT(refusal("item", "1,2,3,4"), HasSubstr("not a global id"));
  EXPECT_THAT(refusal("print-buffer", "2G"), HasSubstr("more than the limit"));
  EXPECT_THAT(refusal("cache-size", "M"), HasSubstr("not a size"));
  EXPECT_THAT(refusal("kernel", ""), HasSubstr("empty"));
}

TEST_F(SettingsTest, ABadVariableIsNamed) {
  setenv("KCHECK_TRAP", "maybe", 1);
  EXPECT_THAT(settings_from_environment,
              testing::ThrowsMessage<SettingError>(HasSubstr("KCHECK_TRAP: 'maybe'")));
}

TEST_F(SettingsTest, ValuesReachTheRuntime) {
  EXPECT_EQ(with("print-buffer", {"64k"}).print_bytes, 65536U);
  EXPECT_EQ(with("loop-cap", {"5", "7"}).loop_cap, 7U);
  EXPECT_EQ(with("item", {"3, 4"}).item, (std::array<std::uint64_t, 3>{3, 4, 0}));
  EXPECT_TRUE(with("trap", {}).trap);
  EXPECT_EQ(with("log-file", {"a, b.log"}).log_file, std::filesystem::current_path() / "a, b.log");
}

TEST_F(SettingsTest, ExclusionsOverrideSelections) {
  with("kernel", {"scan_*", "blur"});
  const Settings settings = with("exclude-kernel", {"*2"});
  EXPECT_TRUE(settings.selects_kernel("scan_1"));
  EXPECT_TRUE(settings.selects_kernel("blur"));
  EXPECT_FALSE(settings.selects_kernel("scan_2"));
  EXPECT_FALSE(settings.selects_kernel("blurred"));
}

TEST_F(SettingsTest, LaunchesAreSkippedThenCounted) {
  with("launch-skip", {"2"});
  const Settings settings = with("launch-count", {"2"});
  std::vector<int> selected;
  for (int ordinal = 1; ordinal < 7; ++ordinal)
    if (settings.selects_launch(ordinal))
      selected.push_back(ordinal);
  EXPECT_THAT(selected, ElementsAre(3, 4));
}

} // namespace
} // namespace kcheck
