#include "tool/failure.h"
#include "tool/launch/directives.h"
#include "tool/launch/launch.h"
#include "tool/launch/npy.h"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

namespace kcheck {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

enum TypeIndex : std::uint8_t { Char, Uint, Long, Half, Float, Double, Float3, Longs, Body };

std::vector<Type> all_types() {
  using K = Type::Kind;
  using S = Scalar::Kind;
  return {
      {K::Scalar, "char", 1, {S::Signed, 1}},
      {K::Scalar, "uint", 4, {S::Unsigned, 4}},
      {K::Scalar, "long", 8, {S::Signed, 8}},
      {K::Scalar, "half", 2, {S::Float, 2}},
      {K::Scalar, "float", 4, {S::Float, 4}},
      {K::Scalar, "double", 8, {S::Float, 8}},
      {K::Vector, "float3", 16, {S::Float, 4}, 3},
      {K::Array, "long[2]", 16, {}, 2, {{"", 0, Long}}},
      {K::Struct, "Body", 48, {}, 1, {{"tag", 0, Char}, {"at", 16, Float3}, {"ids", 32, Longs}}}};
}

LaunchLine parse(const std::string &text) {
  return parse_launch_line({"a.cl", 1, 1, static_cast<unsigned>(text.size()), text});
}

// Kernel `k` takes the pointers `a` and `b` and the value `v`, all of one type.
class Host {
public:
  explicit Host(TypeIndex type)
      : manifest_{.types = all_types(),
                  .kernels = {{.name = "k",
                               .parameters = {{Parameter::Kind::Pointer, "a", Space::Global, type},
                                              {Parameter::Kind::Pointer, "b", Space::Global, type},
                                              {Parameter::Kind::Value, "v", {}, type}}}}} {}

  Launch bind(const std::string &text) { return binder_.bind(parse(text)); }
  std::string value(const std::string &text) {
    return std::get<std::string>(bind("k global=1 a=null b=null v=" + text).arguments[2].value);
  }
  std::string buffer(const std::string &text) {
    return memory(bind("k global=1 b=null v=0 a=" + text), 0)->contents.make();
  }
  static const Memory *memory(const Launch &launch, unsigned index) {
    return std::get<std::shared_ptr<const Memory>>(launch.arguments[index].value).get();
  }

private:
  Manifest manifest_;
  LaunchBinder binder_{manifest_, {}, 4096};
};

template <typename Number>
std::vector<Number> as(const std::string &bytes) {
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

// The underlined text, then the message.
std::string complaint(TypeIndex type, const std::string &text) {
  try {
    Host(type).bind(text);
  } catch (const Failure &failure) {
    return std::string(text_at(failure.at)) + " | " + failure.what();
  }
  return "accepted";
}

TEST(LaunchLines, ScalarsAndVectors) {
  EXPECT_THAT(as<std::uint32_t>(Host(Uint).value("-1")), ElementsAre(0xffffffff));
  EXPECT_THAT(as<std::int8_t>(Host(Char).value("0xff")), ElementsAre(-1));
  EXPECT_THAT(as<std::int64_t>(Host(Long).value("9007199254740993L")),
              ElementsAre(9007199254740993));
  EXPECT_THAT(as<std::uint16_t>(Host(Half).value("1.5")), ElementsAre(0x3e00));
  EXPECT_THAT(as<float>(Host(Float3).value("0.5f")), ElementsAre(0.5, 0.5, 0.5, 0.5));
  EXPECT_THAT(as<float>(Host(Float3).value("{ 1 , 2e1 , -3, }")), ElementsAre(1, 20, -3, 1));
}

TEST(LaunchLines, BuffersAreFilledScalarByScalar) {
  EXPECT_THAT(as<float>(Host(Float3).buffer("[2]:iota(2)")),
              ElementsAre(0, 2, 4, 6, 8, 10, 12, 14));
  EXPECT_THAT(as<float>(Host(Float3).buffer("{1,2}")), ElementsAre(1, 2));
  EXPECT_THAT(as<float>(Host(Float3).buffer("{{1,2,3},4}")), ElementsAre(1, 2, 3, 1, 4, 4, 4, 4));
  EXPECT_THAT(as<std::uint32_t>(Host(Uint).buffer("[3]:fill(7)")), ElementsAre(7, 7, 7));
  EXPECT_EQ(Host(Body).buffer("[2]:fill(3)"), std::string(96, '\3'));
  EXPECT_EQ(Host(Body).buffer("[3]"), std::string(144, '\0'));
}

TEST(LaunchLines, OneRandomStreamRunsThroughArgumentsInTheKernelsOrder) {
  Host host(Uint);
  const Launch first = host.bind("k global=1 v=0 b=[1]:rand(16777216) a=[1]:rand(16777216)");
  // The top 24 bits of SplitMix64's published first outputs for seed 0.
  EXPECT_THAT(as<std::uint32_t>(host.buffer("[1]:rand(16777216)")), ElementsAre(0x06c45d));
  EXPECT_THAT(as<std::uint32_t>(Host::memory(first, 1)->contents.make()), ElementsAre(0x6e789e));
  EXPECT_THAT(as<std::uint32_t>(Host::memory(first, 0)->contents.make()), ElementsAre(0xe220a8));
}

TEST(LaunchLines, ReferencesFollowTheLastBufferOfAName) {
  Host host(Float);
  const Launch first = host.bind("k global=1 v=0 a=&b b=[1]");
  const Launch second = host.bind("k global=1 v=0 a=[2]:uninit b=&b");
  const Launch third = host.bind("k global=1 v=0 a=null b=&a");
  EXPECT_EQ(Host::memory(first, 0), Host::memory(first, 1));
  EXPECT_EQ(Host::memory(second, 1), Host::memory(first, 1));
  EXPECT_EQ(Host::memory(third, 1), Host::memory(second, 0));
  EXPECT_EQ(Host::memory(third, 0), nullptr);
  EXPECT_FALSE(Host::memory(second, 0)->contents.make);
}

TEST(LaunchLines, StructsByPositionByNameAndAsBytes) {
  const std::string bytes = Host(Body).value("{7,{1,2,3},{0,9}}");
  EXPECT_EQ(bytes[0], 7);
  EXPECT_EQ(as<float>(bytes)[5], 2);
  EXPECT_EQ(as<std::int64_t>(bytes)[5], 9);
  EXPECT_EQ(Host(Body).value("{.at={1,2,3}, {0,9}, tag = 7}"), bytes);
  std::string listed = "{";
  for (const unsigned char byte : bytes)
    listed += std::to_string(byte) + ',';
  EXPECT_EQ(Host(Body).value(listed + '}'), bytes);
}

TEST(LaunchLines, MistakesAreUnderlined) {
  const std::string start = "k global=1 b=null ";
  const std::vector<std::tuple<TypeIndex, std::string, std::string>> mistakes{
      {Char, start + "a=null v=128", "128 | 128 does not fit char, which holds -128 to 127"},
      {Uint, start + "a=null v=1.5", "1.5 | '1.5' is not a whole number"},
      {Uint, start + "a=null v=010", "010 | '010' may be octal"},
      {Half, start + "a=null v=70000", "70000 | 70000 is too large for half"},
      {Float, start + "a=null v=0,5", "5 | `v` takes one value"},
      {Float, start + "a= v=0", "v | expected a value for `a`"},
      {Float, start + "a=4 v=0", "4 | `a` is a pointer to float"},
      {Float, start + "a=null v=[4]", "[4] | `v` takes a value of type float"},
      {Float, start + "a=[0] v=0", "[0] | OpenCL has no empty buffers"},
      {Float, start + "a=[1025] v=0", "[1025] | 1025 × 4 bytes is more than"},
      {Float, start + "a=[4]:random v=0", "random | expected iota"},
      {Float, start + "a=&c v=0", "&c | no argument named `c`"},
      {Float, start + "b=null", "b | `b` is given twice"},
      {Float, start + "v=0 a=" + std::string(99, '{'), "{ | values nest deeper than the limit"},
      {Float, start + "a=null v=0 local=1,1", "local | global= has 1 number, but local= has 2"},
      {Float, "k a=null b=null v=0 global=4,0", "0 | a size is at least 1"},
      {Float, "k a=null b=null v=0", "k | the launch lacks its number of work-items"},
      {Float3, start + "a=null v={1,2}", "{1,2} | float3 takes 1 or 3 numbers, not 2"},
      {Body, start + "a=null v={mass=1}", "mass | Body has no field `mass`; it has tag, at, ids"},
      {Body, start + "a=null v={1,2,3,4}", "4 | too many values for Body"},
      {Body, start + "v=0 a={1,2,3}", "{1,2,3} | bare numbers are bytes here"},
  };
  for (const auto &[type, text, expected] : mistakes)
    EXPECT_THAT(complaint(type, text), testing::StartsWith(expected));
}

TEST(LaunchLines, AnyShownValueReadsBackWhateverTheSpaces) {
  std::mt19937 random(1);
  const std::vector<Type> types = all_types();
  for (int round = 0; round < 5000; ++round) {
    const auto index = static_cast<TypeIndex>(random() % types.size());
    std::string bytes(types[index].size, '\0');
    for (char &byte : bytes)
      byte = static_cast<char>(random());
    const std::string shown = show_value(types, types[index], bytes.data());
    std::string spaced;
    for (const char letter : shown) {
      const std::string gap(std::strchr("{},=", letter) != nullptr ? random() % 3 : 0, ' ');
      spaced.append(gap).append(1, letter).append(gap);
    }
    ASSERT_EQ(show_value(types, types[index], Host(index).value(spaced).data()), shown);
  }
}

TEST(LaunchLines, ADamagedLineIsAcceptedOrUnderlinedWithinItself) {
  std::mt19937 random(2);
  const std::string_view symbols = " =,:()[]{}@&/\"-.09ak";
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = "k global=4,2 local=2,1 a=[4]:fill({1,{2,3,4}}) b=&a v={tag=1,ids={2}}";
    for (auto edits = 1 + (random() % 3); edits > 0; --edits)
      text.replace(random() % text.size(), random() % 3, 1, symbols[random() % symbols.size()]);
    try {
      Host(Body).bind(text);
    } catch (const Failure &failure) {
      ++refused;
      ASSERT_LE(failure.at.column + failure.at.length, text.size() + 2) << text;
    }
  }
  EXPECT_GT(refused, 2500);
}

TEST(Directives, AreFoundHoweverTheFileWasSaved) {
  const Directives found =
      find_directives({"a.cl", "\xef\xbb\xbf//kcheck-options:-DA \r\n\r\t// kcheck-launch : k\n"
                               "int x; // kcheck-launch: q\n// kcheck-launch k global=1"});
  ASSERT_EQ(found.options.size(), 1U);
  EXPECT_EQ(text_at(found.options[0]), "-DA");
  ASSERT_EQ(found.launches.size(), 2U);
  EXPECT_EQ(text_at(found.launches[0]), "k");
  EXPECT_EQ(found.launches[0].line, 3U);
  EXPECT_EQ(found.misspelt.size(), 1U);
}

TEST(Directives, AreReadInAnySpellingAndAnyComment) {
  for (const char *text :
       {"/* kcheck-launch: k global=1 */", "/**\n * kcheck-launch: k global=1\n */",
        "/*kcheck-launch:k global=1**/ int x;", "/// KCheck_Launch : k global=1",
        "//! kcheck launch: k global=1", "//\u00a0kcheck\u2013launch\uff1a\u00a0k global=1",
        "int x; /* a */ // kcheck-launch: k global=1"}) {
    const Directives found = find_directives({"a.cl", text});
    ASSERT_EQ(found.launches.size(), 1U) << text;
    EXPECT_EQ(text_at(found.launches[0]), "k global=1") << text;
  }
}

TEST(Directives, NearMissesAreToldFromProse) {
  const auto count = [](const char *text) {
    const Directives found = find_directives({"a.cl", text});
    return std::array{found.misspelt.size(), found.wrapped.size(), found.misplaced.size()};
  };
  for (const char *text :
       {"// kchek-launch: k global=1", "/* kcheck-option: -DA */", "// kcheck: launch k global=1",
        "// kcheck-options -DA", "// kcheck-run: k"})
    EXPECT_THAT(count(text), ElementsAre(1, 0, 0)) << text;
  EXPECT_THAT(count("// kcheck-options: -DA\n//   -DB -DC"), ElementsAre(0, 1, 0));
  EXPECT_THAT(count("// Test: kcheck-launch: k global=1"), ElementsAre(0, 0, 1));
  for (const char *text :
       {"// kcheck finds: a race", "// check_options: see below", "// kcheck-launch lines follow",
        "// // kcheck-launch: k global=1", "// kcheck-options: -DA\n// -DA picks the fast path",
        "char *s = \"// kcheck-lanuch: k\";", "/*/", "/**/", "//"})
    EXPECT_THAT(count(text), ElementsAre(0, 0, 0)) << text;
}

TEST(Npy, RefusesWhatWouldChangeANumberOrIsCutShort) {
  const std::vector<Type> types = all_types();
  const Scalar signed_char{Scalar::Kind::Signed, 1};
  const std::string file = encode_npy(signed_char, std::array<std::uint64_t, 1>{2}, "\x05\xfe");
  EXPECT_THAT(as<float>(decode_npy(file, types, types[Float])), ElementsAre(5, -2));
  EXPECT_THAT([&] { decode_npy(file, types, types[Uint]); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("holds -2 at index 1")));
  for (std::size_t length = 0; length < file.size(); ++length)
    EXPECT_THROW(decode_npy(file.substr(0, length), types, types[Char]), std::runtime_error);
}

} // namespace
} // namespace kcheck
