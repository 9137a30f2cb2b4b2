#include "runtime/common/os/child.h"
#include "runtime/common/os/library.h"
#include "runtime/common/os/process.h"
#include "runtime/common/os/thread.h"

#include <gmock/gmock.h>
#include <pthread.h>

#include <csignal>

namespace kcheck::os {
namespace {

std::size_t stack_of_a_new_thread() {
  std::size_t bytes = 0;
  std::thread([&] {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
  }).join();
  return bytes;
}

bool is_blocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

TEST(Os, ABackgroundThreadHasItsNameAndTakesNoSignal) {
  Semaphore started;
  std::array<char, 16> name{};
  bool blocks = false;
  std::thread thread = start_background_thread("kcheck-test", [&] {
    pthread_getname_np(pthread_self(), name.data(), name.size());
    blocks = is_blocked(SIGTERM);
    started.post();
  });
  started.wait();
  EXPECT_STREQ(name.data(), "kcheck-test");
  EXPECT_TRUE(blocks);
  EXPECT_FALSE(is_blocked(SIGTERM));
  thread.join();
}

TEST(Os, ThreadStacksAreLargeOnlyMeanwhile) {
  const std::size_t usual = stack_of_a_new_thread();
  with_large_thread_stacks(8 * usual, [&] { EXPECT_GT(stack_of_a_new_thread(), 7 * usual); });
  EXPECT_LT(stack_of_a_new_thread(), 5 * usual); // glibc may reuse a stack that is a little larger.
}

TEST(Os, FindsLibrariesAndTheirSymbols) {
  const Library maths("libm.so.6");
  const void *const cosine = maths.find_symbol("cos");
  EXPECT_EQ(library_holding(cosine).filename(), "libm.so.6");
  EXPECT_EQ(loaded_library("/libm.so.6"), library_holding(cosine));
  EXPECT_EQ(find_symbol("cos"), cosine);
  EXPECT_EQ(find_next_symbol("no_such_function"), nullptr);
  EXPECT_TRUE(loaded_library("/no-such-library.so").empty());
  EXPECT_THROW(Library("no-such-library.so"), std::runtime_error);
  EXPECT_EQ(library_holding(reinterpret_cast<const void *>(is_blocked)), executable_path());
}

TEST(Os, WorkersGiveTheirValuesOrHowTheyEnded) {
  Workers workers;
  workers.start(7, [] { return std::to_string(process_id()); });
  const Workers::Result first = workers.wait();
  EXPECT_EQ(first.number, 7);
  EXPECT_NE(std::stoi(first.value), process_id());
  workers.start(8, [] { return std::to_string(std::raise(SIGTERM)); });
  EXPECT_EQ(workers.wait().termination.signal, SIGTERM);
  EXPECT_FALSE(workers.signal());
}

} // namespace
} // namespace kcheck::os
