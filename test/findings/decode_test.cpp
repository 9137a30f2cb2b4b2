// What a real launch cannot be made to leave behind on demand. test_wording.py has the rest.
#include "runtime/decode/decode.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace kcheck {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr unsigned data = 0;
constexpr unsigned lock = 1;
constexpr unsigned tile = 2;

class Decode : public testing::Test {
protected:
  Decode() {
    const Scalar number{Scalar::Kind::Signed, 4};
    manifest.types = {{Type::Kind::Scalar, "int", 4, number},
                      {Type::Kind::Vector, "int3", 16, number, 3},
                      {Type::Kind::Array, "int3[2]", 32, {}, 2, {{"", 0, 1}}},
                      {Type::Kind::Struct, "cell", 48, {}, 1, {{"n", 0, 0}, {"v", 16, 2}}}};
    manifest.objects = {{"data", Space::Global, true},
                        {"lock", Space::Global, true},
                        {"tile", Space::Local, false, 288, 3, {2, 3}}};
    manifest.functions.resize(1);
    plan.header = {.record_slots = 16, .print_words = 64};
  }

  // Puts the site on a line of its own, and returns its number on the device.
  unsigned add(Site site) {
    Function &body = manifest.functions[0];
    site.number = body.span++;
    site.place.at = {"a.cl", body.span, 1};
    body.sites.push_back(site);
    return body.span;
  }

  unsigned access(AccessKind kind, unsigned object = data, bool result_used = false) {
    return add({.access = kind, .result_used = result_used, .objects = {object}});
  }

  unsigned fence(Site::Kind kind = Site::Kind::Fence) {
    return add({.kind = kind, .fences = {.global = true}});
  }

  void conflict(unsigned kind, unsigned earlier, unsigned later, bool same_group = false) {
    records.push_back({1, 1, 0, later, kind, earlier, same_group ? 1U : 9U, {0, data, 0, 0}});
  }

  LaunchResults decode(std::span<const kc_u32> prints = {}) {
    status.records = records.size();
    status.print_words = prints.size();
    std::vector<kc_record> table = records;
    table.resize(plan.header.record_slots);
    std::vector<std::byte> state;
    for (const std::span<const std::byte> part :
         {std::span<const std::byte>(std::as_bytes(std::span(&status, 1))),
          std::as_bytes(std::span(table)), std::as_bytes(prints)})
      state.insert(state.end(), part.begin(), part.end());
    return decode_launch(manifest, kernel, range, plan, state);
  }

  std::vector<std::string> kinds() {
    std::vector<std::string> found;
    for (const Finding &finding : decode().findings)
      found.push_back(finding.kind);
    return found;
  }

  Manifest manifest;
  Kernel kernel{.name = "k", .declared = {.file = "a.cl"}};
  LaunchRange range{.global = {16, 1, 1}};
  LaunchPlan plan;
  kc_status status{.local_size = {8, 1, 1}};
  std::vector<kc_record> records;
};

TEST_F(Decode, CountsBeyond32Bits) {
  records = {{1, 2, 1, access(AccessKind::Read), KC_OUT_OF_BOUNDS, data, 0, {64, 4, 64}}};
  EXPECT_EQ(decode().findings.at(0).count, (1ULL << 32) + 2);
}

TEST_F(Decode, NamesThePartOfAnElement) {
  records = {{1, 1, 0, access(AccessKind::Write), KC_OUT_OF_BOUNDS, tile, 0, {372, 4, 288}}};
  EXPECT_EQ(decode().findings.at(0).message,
            "write to `tile[2][1].v[1].y`, 2 elements past the end of `tile` (2 × 3 × cell), by "
            "work-item (0,0,0)");
}

TEST_F(Decode, FindsTheEarlierWorkItemFromItsGroup) {
  range = {2, {6, 4, 1}, {100, 200, 0}};
  status = {.local_size = {2, 2, 1}};
  const unsigned write = access(AccessKind::Write);
  records = {{1, 1, 0, access(AccessKind::Read), KC_RACE, write, 7, {0, data, 5ULL << 32 | 2}}};
  EXPECT_THAT(decode().findings.at(0).message,
              EndsWith("write by work-item (104,203,0) and read by work-item (101,201,0) at line "
                       "2, in different work-groups"));
}

TEST_F(Decode, APairInEitherOrderIsOneRaceAndHidesItsWarnings) {
  const unsigned one = access(AccessKind::Write);
  const unsigned other = access(AccessKind::Write);
  conflict(KC_SAME_VALUE, one, other);
  conflict(KC_NEIGHBOURING_LANE, one, other);
  EXPECT_THAT(kinds(), ElementsAre("same-value-write", "possible-race"));
  conflict(KC_RACE, one, other);
  conflict(KC_RACE, other, one);
  EXPECT_THAT(kinds(), ElementsAre("data-race"));
  EXPECT_EQ(decode().findings.at(0).count, 2);
}

TEST_F(Decode, AnAtomicLoadDoesNotRaceWithAnAtomic) {
  const unsigned load = access(AccessKind::AtomicRead);
  conflict(KC_RACE, load, access(AccessKind::AtomicUpdate));
  EXPECT_THAT(kinds(), IsEmpty());
}

struct Protocol {
  bool fenced = true;
  bool result_used = true;
  unsigned taken = lock;
  bool barrier_first = false;
  bool same_group = false;
  const char *kind = "data-race";
};

class HandOff : public Decode, public testing::WithParamInterface<Protocol> {};

TEST_P(HandOff, NeedsEveryPartOfALock) {
  const Protocol &protocol = GetParam();
  access(AccessKind::AtomicUpdate, protocol.taken, protocol.result_used);
  const unsigned update = access(AccessKind::Update);
  if (protocol.fenced)
    fence();
  if (protocol.barrier_first)
    fence(Site::Kind::Barrier);
  access(AccessKind::AtomicUpdate, lock);
  conflict(KC_RACE, update, update, protocol.same_group);
  EXPECT_THAT(kinds(), ElementsAre(protocol.kind));
}

INSTANTIATE_TEST_SUITE_P(
    Protocols, HandOff,
    testing::Values(Protocol{.kind = "possible-race"},
                    Protocol{.same_group = true, .kind = "possible-race"},
                    Protocol{.fenced = false, .barrier_first = true, .kind = "possible-race"},
                    Protocol{.fenced = false}, Protocol{.result_used = false},
                    Protocol{.taken = tile}, Protocol{.barrier_first = true, .same_group = true}),
    [](const auto &info) { return std::to_string(info.index); });

TEST_F(Decode, AHandOffCanGoRoundALoop) {
  add({.kind = Site::Kind::Loop, .loop_first = 1, .loop_last = 3});
  fence();
  access(AccessKind::AtomicUpdate, lock, true);
  const unsigned update = access(AccessKind::Update);
  conflict(KC_RACE, update, update);
  EXPECT_THAT(kinds(), ElementsAre("possible-race"));
  manifest.functions[0].sites[0].loop_last = 2;
  EXPECT_THAT(kinds(), ElementsAre("data-race"));
}

TEST_F(Decode, AProgramsNumberNeitherSplitsNorMergesCauses) {
  records = {{1, 1, 0, add({.kind = Site::Kind::Assertion}), KC_ASSERTION}};
  const auto cause = [&](const char *name, const char *text) {
    manifest.sources = {{name, text}};
    manifest.functions[0].sites[0].place.at.file = name;
    return decode().findings.at(0).cause;
  };
  EXPECT_EQ(cause("<program 1>", "assert(a);\n// 1"), cause("<program 2>", "assert(a);\n// 2"));
  EXPECT_NE(cause("<program 1>", "assert(a);"), cause("<program 1>", "assert(b);"));
}

TEST_F(Decode, GapsAreExplainedAndCountTheLaunchOnce) {
  status.gaps = KC_GAP_CLOCK_OVERFLOW;
  status.dropped_records = 1;
  const std::vector<Unchecked> unchecked = decode().unchecked;
  EXPECT_THAT(unchecked, ElementsAre(Field(&Unchecked::launch_is_counted, false),
                                     Field(&Unchecked::launch_is_counted, true)));
  EXPECT_THAT(unchecked.at(0).reason, HasSubstr("32 bits"));
}

TEST_F(Decode, OrdersPrintsByWorkItemAndStopsAtATornOne) {
  const kc_u32 site = add({.kind = Site::Kind::Print, .format = "%d ", .arguments = {{}}});
  const std::vector<kc_u32> words{6, site, 1,    0, 30, 0,  6, site, 0,    0, 20,
                                  0, 6,    site, 0, 0,  10, 0, 6,    site, 0, 0};
  EXPECT_EQ(decode(words).printed, "20 10 30 ");
}

TEST_F(Decode, AnyBytesAreSafe) {
  add({.kind = Site::Kind::Loop, .loop_first = 1, .loop_last = 4});
  add({.objects = {tile}, .dimensions = {{"tile", "cell", 2}}});
  access(AccessKind::Write);
  fence(Site::Kind::Barrier);
  add({.kind = Site::Kind::Assertion});
  add({.kind = Site::Kind::Print, .arguments = {{true}, {false, 1}, {false, 3}}});
  std::mt19937_64 random(1);
  // Wholly random words would never name a site or a kind.
  const auto word = [&] {
    return static_cast<kc_u32>(std::array<std::uint64_t, 8>{0, 0, 0, random() % 4, random() % 8,
                                                            random() % 20, random(),
                                                            ~0U << random() % 32}[random() % 8]);
  };
  std::size_t findings = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<kc_u32> words(random() % 500);
    std::ranges::generate(words, word);
    for (const Finding &finding :
         decode_launch(manifest, kernel, range, plan, std::as_bytes(std::span(words))).findings) {
      ASSERT_FALSE(finding.message.empty());
      ASSERT_EQ(finding.locations.at(0).file, "a.cl");
      ++findings;
    }
  }
  EXPECT_GT(findings, 100);
}

} // namespace
} // namespace kcheck
