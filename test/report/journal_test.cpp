#include "runtime/common/report/journal.h"
#include "runtime/common/report/report.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

class Journal : public testing::Test {
protected:
  Journal() { fs::create_directories(folder); }
  ~Journal() override { fs::remove_all(folder); }

  const Report &polled() {
    for (const Event &event : reader.poll())
      report.add(event);
    return report;
  }

  [[nodiscard]] fs::path only_file() const { return fs::directory_iterator(folder)->path(); }

  fs::path folder = fs::temp_directory_path() / ("kcheck journal " + std::to_string(getpid()));
  JournalReader reader{folder};
  Report report;
};

TEST_F(Journal, CarriesAFindingWhole) {
  const Finding sent{.kind = "assertion",
                     .severity = Severity::Warning,
                     .count = 3,
                     .locations = {{"a.cl", 1, 2, 3, "caf\xe9\n"}},
                     .facts = {{"item", WorkItem{1, 2, 3}}, {"offset", std::int64_t{-1}}},
                     .depends_on_launch = false,
                     .host_stack = {"main"}};
  JournalWriter(folder).record(sent);
  const Finding received = polled().findings().at(0);
  EXPECT_EQ(received.severity, sent.severity);
  EXPECT_EQ(received.count, 3);
  EXPECT_EQ(received.locations.at(0).source_line, "caf\xe9\n");
  EXPECT_EQ(received.facts, sent.facts);
  EXPECT_FALSE(received.depends_on_launch);
  EXPECT_EQ(received.host_stack, sent.host_stack);
  EXPECT_TRUE(reader.poll().empty());
}

TEST_F(Journal, RepeatsFromManyThreadsTakeNoSpace) {
  JournalWriter writer(folder);
  writer.record(Launches{});
  const auto size = fs::file_size(only_file());
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int i = 0; i < 50'000; ++i)
        writer.record(Launches{});
    });
  polled();
  threads.clear();
  EXPECT_EQ(polled().summary().launches, 200'001);
  EXPECT_EQ(fs::file_size(only_file()), size);
}

TEST_F(Journal, KeepsWhatAKilledChildRecorded) {
  JournalWriter writer(folder);
  writer.record(Launches{});
  const pid_t child = fork();
  if (child == 0) {
    writer.record(Launches{4});
    writer.record(Programs{2});
    writer.record(Programs{});
    std::raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  writer.record(Started{});
  writer.record(Started{});
  const Summary summary = polled().summary();
  EXPECT_EQ(summary.launches, 5);
  EXPECT_EQ(summary.programs, 3);
  EXPECT_EQ(summary.processes, 2);
}

TEST_F(Journal, ATornEntryWaitsForItsEnd) {
  JournalWriter writer(folder);
  writer.record(Launches{});
  writer.record(Programs{7});
  fs::resize_file(only_file(), fs::file_size(only_file()) - 1);
  EXPECT_EQ(polled().summary().launches, 1);
  EXPECT_EQ(polled().summary().programs, 0);
  std::ofstream(only_file(), std::ios::app) << '\7';
  EXPECT_EQ(polled().summary().programs, 7);
}

TEST_F(Journal, CountsOnOnceItsCountersRunOut) {
  JournalWriter writer(folder);
  for (int round = 0; round < 2; ++round)
    for (int kernel = 0; kernel < 4200; ++kernel)
      writer.record(DroppedPrints{std::to_string(kernel)});
  EXPECT_EQ(polled().summary().dropped_prints, 8400);
  EXPECT_EQ(report.dropped_prints().back().count, 2);
}

} // namespace
} // namespace kcheck
