// Any text either gives launches with buffers of the promised size, or a message with its place.
#include "test/fuzz/harness.h"
#include "tool/failure.h"
#include "tool/launch/directives.h"
#include "tool/launch/launch.h"

using namespace kcheck;
using fuzz::require;

namespace {

constexpr std::uint64_t largest_buffer = 4096;

void make_contents(const Launch &launch) {
  require(launch.arguments.size() == launch.kernel->parameters.size(), "each argument is given");
  for (const Argument &argument : launch.arguments) {
    const auto *memory = std::get_if<std::shared_ptr<const Memory>>(&argument.value);
    if (memory == nullptr || !*memory)
      continue;
    const Contents &contents = (*memory)->contents;
    require(contents.size > 0 && contents.size <= largest_buffer, "the device can hold it");
    require(!contents.make || contents.make().size() == contents.size, "contents fill it");
  }
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::string text(fuzz::as_text(data, size));
  // `@FILE` must stay within this folder.
  if (text.find('@') != std::string::npos && text.find('/') != std::string::npos)
    return -1;
  std::string source = "// kcheck-launch: ";
  for (const char byte : text)
    source += byte == '\n' ? "\n// kcheck-launch: " : std::string(1, byte);

  LaunchBinder binder(fuzz::manifest(), "seeds/npy", largest_buffer);
  for (const Location &line : find_directives({"a.cl", source}).launches) {
    try {
      make_contents(binder.bind(parse_launch_line(line)));
    } catch (const Failure &failure) {
      const Location &at = failure.at;
      require(at.line == line.line && at.column >= 1 && at.column <= line.source_line.size() + 1,
              "a mistake is shown within its line");
    }
  }
  return 0;
}
