#include "runtime/decode/conversion.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace kcheck {
namespace {

using Kind = ArgumentShape::Kind;

Specifier specifier(std::string_view text) {
  return parse_format(text).pieces.at(0).specifier.value();
}

TEST(Format, SplitsTextFromSpecifiers) {
  const Format format = parse_format("a%%b%-08.3v4hlf%*d");
  ASSERT_EQ(format.pieces.size(), 5);
  EXPECT_EQ(format.pieces[1].text, "%");
  EXPECT_EQ(format.pieces[3].specifier->spelling(), "%-08.3v4hlf");
  EXPECT_EQ(format.pieces[4].argument, 2);
  EXPECT_EQ(format.arguments, 3);
  EXPECT_FALSE(format.has_lone_percent);
  EXPECT_TRUE(parse_format("100%\n").has_lone_percent);
  EXPECT_EQ(parse_format(std::string_view("a\0%d", 4)).arguments, 0);
}

TEST(Format, KnowsWhatOpenClLeavesOutOfC) {
  for (const char *valid : {"%hhx", "%lf", "%v3hd", "%v16hhu", "%v2hf", "%#.0a", "%-4.2s", "%p"})
    EXPECT_EQ(specifier(valid).flaw(), "") << valid;
  for (const char *invalid :
       {"%lld", "%zu", "%n", "%*d", "%hlf", "%v4f", "%v5hld", "%vhld", "%v2hhf", "%ls", "%v2c"})
    EXPECT_NE(specifier(invalid).flaw(), "") << invalid;
}

TEST(Conversion, PromotionsFit) {
  EXPECT_TRUE(fits(specifier("%d"), {Kind::Signed, 1}));
  EXPECT_TRUE(fits(specifier("%d"), {Kind::Unsigned, 4}));
  EXPECT_TRUE(fits(specifier("%hhx"), {Kind::Signed, 4}));
  EXPECT_TRUE(fits(specifier("%c"), {Kind::Signed, 4}));
  EXPECT_TRUE(fits(specifier("%f"), {Kind::Float, 8}));
  EXPECT_TRUE(fits(specifier("%f"), {Kind::Float, 2}));
  EXPECT_TRUE(fits(specifier("%lf"), {Kind::Float, 4}));
}

TEST(Conversion, AMisfitHasARemedy) {
  const std::vector<std::tuple<const char *, ArgumentShape, const char *>> misfits{
      {"%5d", {Kind::Float, 4}, "%5f"},
      {"%.2f", {Kind::Signed, 4}, "%d"},
      {"%d", {Kind::Unsigned, 8}, "%lu"},
      {"%lx", {Kind::Signed, 4}, "%x"},
      {"%.1f", {Kind::Float, 4, 4}, "%.1v4hlf"},
      {"%v4hlf", {Kind::Float, 4, 3}, "%v3hlf"},
      {"%v2hld", {Kind::Signed, 2, 2}, "%v2hd"},
      {"%s", {Kind::Pointer, 8}, "%p"},
      {"%d", {Kind::String}, "%s"},
      {"%zu", {Kind::Unsigned, 8}, "%lu"}};
  for (const auto &[given, shape, remedy] : misfits) {
    EXPECT_FALSE(fits(specifier(given), shape)) << given;
    EXPECT_EQ(nearest_fit(specifier(given), shape).spelling(), remedy);
    EXPECT_TRUE(fits(specifier(remedy), shape)) << remedy;
  }
}

TEST(Conversion, AMisfitShowsTheTrueValue) {
  EXPECT_EQ(convert(specifier("%d"), {Kind::Float, 4}, {{std::bit_cast<unsigned>(1.75F)}}), "1.75");
  EXPECT_EQ(convert(specifier("%d"), {Kind::Unsigned, 8}, {{1ULL << 63}}), "9223372036854775808");
}

TEST(Conversion, AFieldHasALimit) {
  const std::uint64_t largest = std::bit_cast<std::uint64_t>(-1.7e308);
  EXPECT_EQ(convert(specifier("%99999999999999d"), {Kind::Signed, 4}, {{1}}).size(), widest_field);
  EXPECT_EQ(convert(specifier("%.99999999f"), {Kind::Float, 8}, {{largest}}).size(),
            311 + widest_field);
}

class AgainstC : public testing::Test {
protected:
  std::string modifiers() {
    std::string text = "%";
    for (const char flag : std::string_view("-+ #0"))
      text.append(random() % 4 == 0 ? 1 : 0, flag);
    text += random() % 2 == 0 ? std::to_string(random() % 30 + 1) : "";
    return text + (random() % 2 == 0 ? '.' + std::to_string(random() % 20) : "");
  }

  char one_of(std::string_view letters) { return letters[random() % letters.size()]; }

  template <typename Value>
  static std::string c_printf(const std::string &format, Value value) {
    std::array<char, 512> text{};
    std::snprintf(text.data(), text.size(), format.c_str(), value);
    return text.data();
  }

  std::mt19937_64 random{1};
};

TEST_F(AgainstC, Integers) {
  for (int round = 0; round < 5000; ++round) {
    const std::string length = std::array{"hh", "h", "", "l"}[random() % 4];
    const std::string format = modifiers() + length + one_of("diouxX");
    const std::int64_t wide = static_cast<std::int64_t>(random()) >> random() % 64;
    const std::int64_t value = length == "l" ? wide : static_cast<int>(wide);
    ASSERT_EQ(convert(specifier(format), {Kind::Signed, length == "l" ? 8U : 4U},
                      {{static_cast<std::uint64_t>(value)}}),
              length == "l" ? c_printf(format, value) : c_printf(format, static_cast<int>(value)))
        << format;
  }
}

TEST_F(AgainstC, FloatsAndTheirVectors) {
  for (int round = 0; round < 5000; ++round) {
    const std::string start = modifiers();
    const char conversion = one_of("aAeEfFgG");
    const std::string format = start + conversion;
    const std::uint64_t wide = random();
    const auto low = static_cast<std::uint32_t>(wide);
    const auto high = static_cast<std::uint32_t>(wide >> 32);
    ASSERT_EQ(convert(specifier(format), {Kind::Float, 8}, {{wide}}),
              c_printf(format, std::bit_cast<double>(wide)))
        << format;
    ASSERT_EQ(convert(specifier(start + "v2hl" + conversion), {Kind::Float, 4, 2}, {{low, high}}),
              c_printf(format, std::bit_cast<float>(low)) + ',' +
                  c_printf(format, std::bit_cast<float>(high)))
        << format;
  }
}

TEST_F(AgainstC, StringsAndCharacters) {
  for (int round = 0; round < 1000; ++round) {
    const std::string start = modifiers();
    const std::string text(random() % 25, 'x');
    ASSERT_EQ(convert(specifier(start + 's'), {Kind::String}, {{}, text}),
              c_printf(start + 's', text.c_str()));
    ASSERT_EQ(convert(specifier(start + 'c'), {Kind::Signed, 4}, {{'q'}}),
              c_printf(start + 'c', 'q'));
  }
}

} // namespace
} // namespace kcheck
