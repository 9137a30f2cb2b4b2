// The way of a launch through the core, with no API behind it.
#include "runtime/core/pipeline.h"

#include "runtime/common/os/paths.h"
#include "runtime/core/dry_run.h"
#include "test/core/fake_backend.h"

#include <gmock/gmock.h>

namespace kcheck {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::size_t buffer_bytes = 1 << 20;

// A kernel with one buffer, which it writes at one site.
std::shared_ptr<InstrumentedProgram> make_program() {
  auto program = std::make_shared<InstrumentedProgram>();
  program->handle = std::make_shared<api::OpaqueProgram>();
  Manifest &manifest = program->rewrite.manifest;
  manifest.types = {{Type::Kind::Scalar, "int", 4, {Scalar::Kind::Signed, 4}}};
  manifest.objects = {{"out", Space::Global, true}};
  manifest.functions = {{.span = 1, .sites = {{.access = AccessKind::Write, .objects = {0}}}}};
  Kernel &kernel = manifest.kernels.emplace_back();
  kernel.name = "fill";
  kernel.parameters = {{Parameter::Kind::Pointer, "out", Space::Global}};
  kernel.bindings = {{.object = 0, .argument = 0, .written = true, .granule = 4}};
  program->limits = {.shadow_bytes = 1 << 30, .resident_groups = 1};
  program->launched = std::vector<std::atomic<bool>>(1);
  return program;
}

class Observer final : public LaunchObserver {
public:
  Observer(Session &session, std::function<After(Launch &)> hook)
      : LaunchObserver(session), hook_(std::move(hook)) {}
  After before(Launch &launch) override { return hook_(launch); }

private:
  std::function<After(Launch &)> hook_;
};

class Pipeline : public testing::Test {
protected:
  Pipeline() {
    kernel.name = "fill";
    kernel.program.workspaces = session.workspaces_of(nullptr);
    kernel.arguments.resize(1);
    kernel.objects.resize(1);
    kernel.add_instrumented(nullptr, make_program());
    checked = kernel.instrumented.at(0).handle.get();
    session.allocations.add(buffer.get(), {.size = buffer_bytes});
    kernel.set_argument(
        0, ArgumentMemory{.size = buffer_bytes, .allocation = 2, .handle = buffer.get()},
        [this](api::Kernel on) {
          on->arguments[0] = buffer.get();
          return api::success;
        },
        session.allocations.as_argument(buffer.get(), true));
    backend.run_kernel = [this](api::OpaqueKernel running) {
      if (!running.arguments.empty())
        leave(running);
    };
  }
  ~Pipeline() override { std::filesystem::remove_all(folder); }

  // What the instrumented kernel writes: 1 into its buffer, and the next of `overflows` if not 0.
  void leave(api::OpaqueKernel &running) {
    running.arguments.at(0)->bytes[0] = std::byte{1};
    std::byte *state = running.arguments.at(1 + static_cast<int>(Hidden::State))->bytes.data();
    const kc_u64 offset = runs < overflows.size() ? overflows[runs] : 0;
    ++runs;
    if (offset == 0)
      return;
    const kc_status status{.stopped = stops, .records = 1};
    const kc_record record{1, 1, 0, 1, KC_OUT_OF_BOUNDS, 0, 0, {offset, 4, buffer_bytes}};
    std::memcpy(state, &status, sizeof status);
    std::memcpy(state + sizeof status, &record, sizeof record);
  }

  api::Status launch() {
    return launch_kernel(session, {.kernel = &original, .range = {.global = {64, 1, 1}}}, kernel);
  }

  void observe(std::function<LaunchObserver::After(Launch &)> hook) {
    session.observers.push_back(std::make_unique<Observer>(session, std::move(hook)));
  }

  const Report &report() {
    for (const Event &event : journal.poll())
      report_so_far.add(event);
    return report_so_far;
  }

  std::filesystem::path folder = os::make_unique_folder(testing::TempDir(), "core-");
  FakeBackend backend;
  std::vector<std::uint64_t> faulty_launches; // In the order of their reports.
  Session session{{.journal_dir = folder}, backend, [this](const Event &event) {
                    if (const auto *finding = std::get_if<Finding>(&event))
                      faulty_launches.push_back(finding->launch);
                  }};
  JournalReader journal{folder};
  Report report_so_far;
  Owned<api::Memory> buffer = backend.allocate(nullptr, buffer_bytes, nullptr, false);
  ApplicationKernel kernel{backend};
  api::OpaqueKernel original;
  api::Kernel checked = nullptr;
  std::vector<kc_u64> overflows;
  std::size_t runs = 0;
  kc_u32 stops = 0;
};

TEST_F(Pipeline, RunsTheInstrumentedKernelInPlaceOfTheOriginal) {
  EXPECT_EQ(launch(), api::success);
  backend.finish();
  EXPECT_THAT(backend.launched, ElementsAre(checked));
  EXPECT_EQ(report().summary().launches, 1);
  EXPECT_THAT(report().findings(), IsEmpty());
  EXPECT_THAT(report().unchecked(), IsEmpty());
  EXPECT_THAT(report().shortfalls(), IsEmpty());
}

TEST_F(Pipeline, ReportsInOrderThoughCallbacksComeBackwardsAndClearsTheStateBetween) {
  overflows = {buffer_bytes, 0, buffer_bytes + 4};
  for (int count = 0; count < 3; ++count)
    launch();
  EXPECT_THAT(faulty_launches, IsEmpty());
  backend.finish();
  EXPECT_THAT(faulty_launches, ElementsAre(1, 3));
  EXPECT_THAT(report().findings(), ElementsAre(Field(&Finding::kind, "out-of-bounds")));
}

TEST_F(Pipeline, FallsBackOnTheOriginalAndSaysWhy) {
  backend.refuses = [&](api::Kernel each) { return each == checked; };
  EXPECT_EQ(launch(), api::success);
  EXPECT_THAT(backend.launched, ElementsAre(&original));
  EXPECT_THAT(report().unchecked(),
              ElementsAre(Field(&Unchecked::reason, "launching the checked kernel failed")));
}

TEST_F(Pipeline, CountsNoLaunchThatTheDriverRefuses) {
  backend.refuses = [](api::Kernel) { return true; };
  EXPECT_EQ(launch(), FakeBackend::refused);
  EXPECT_EQ(report().summary().launches, 0);
  EXPECT_EQ(session.launches.next(), 1);
}

TEST_F(Pipeline, MakesDoWithLessShadowAndSaysSo) {
  backend.largest_allocation = buffer_bytes;
  launch();
  EXPECT_THAT(backend.launched, ElementsAre(checked));
  EXPECT_THAT(
      report().unchecked(),
      ElementsAre(Field(&Unchecked::reason, HasSubstr("too little memory to check `out`"))));
}

TEST_F(Pipeline, CountsALaunchThatFailedAsUnchecked) {
  launch();
  backend.finish(EventState::Failed);
  EXPECT_EQ(report().summary().unchecked_launches, 1);
}

TEST_F(Pipeline, LosesTheContextOfALaunchThatWasStopped) {
  overflows = {buffer_bytes, buffer_bytes};
  launch();
  backend.finish();
  EXPECT_FALSE(session.lost_contexts.contains(nullptr));
  stops = KC_STOPPED_AT_CAP;
  launch();
  backend.finish();
  EXPECT_TRUE(session.lost_contexts.contains(nullptr));
}

TEST_F(Pipeline, LeavesOutALaunchWhoseBufferIsGone) {
  session.allocations.never_keep(buffer.get());
  session.allocations.release(buffer.get(), [](api::Memory) { return Owned<api::Memory>(); });
  EXPECT_EQ(launch(), api::success);
  EXPECT_THAT(backend.launched, ElementsAre(nullptr));
  EXPECT_THAT(report().findings(),
              ElementsAre(Field(&Finding::message, HasSubstr("between fake_set and this launch"))));
}

TEST_F(Pipeline, NestsObserversAndRunsNoKernelTwiceWhenOneFails) {
  std::string calls;
  for (const char name : {'a', 'b'})
    observe([&, name](Launch &) {
      calls += name;
      return [&, name](Enqueued &) {
        calls += {name, static_cast<char>('0' + backend.launched.size())};
        throw std::runtime_error("it broke");
      };
    });
  EXPECT_EQ(launch(), api::success);
  EXPECT_EQ(calls, "abb1a1");
  EXPECT_THAT(report().failures(), Contains(Field(&Note::message, "it broke")).Times(2));
}

TEST_F(Pipeline, ADryRunLeavesTheApplicationsMemoryAndArgumentsAlone) {
  std::optional<DryRun> dry_run;
  observe([&](Launch &launch) {
    dry_run.emplace(backend, launch).redirect(launch);
    return nullptr;
  });
  buffer->bytes[0] = buffer->bytes[1] = std::byte{7};
  launch();
  backend.finish();
  EXPECT_EQ(buffer->bytes[0], std::byte{7});
  EXPECT_THAT(std::span(dry_run->copy_of(0)->bytes).first(2),
              ElementsAre(std::byte{1}, std::byte{7}));
  EXPECT_EQ(checked->arguments.at(0), buffer.get());
}

TEST_F(Pipeline, ChecksOnTheRealMemoryWhereARunOnCopiesIsRefused) {
  std::optional<DryRun> dry_run;
  observe([&](Launch &launch) {
    if (launch.why_no_copies.empty())
      dry_run.emplace(backend, launch).redirect(launch);
    return nullptr;
  });
  backend.refuses = [&](api::Kernel each) { return each->arguments.at(0) != buffer.get(); };
  EXPECT_EQ(launch(), api::success);
  EXPECT_THAT(backend.launched, ElementsAre(checked));
  EXPECT_THAT(report().unchecked(), IsEmpty());
}

} // namespace
} // namespace kcheck
