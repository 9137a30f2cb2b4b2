#include "runtime/observers/capture/capture.h"

#include "runtime/common/support/fields.h"
#include "runtime/common/support/files.h"

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <set>
#include <unistd.h>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".capture";

} // namespace

std::string encode_capture(const Capture &capture) {
  return encode_fields({{"kind", std::to_string(static_cast<int>(capture.kind))},
                        {"name", capture.name},
                        {"json", capture.json}});
}

Capture decode_capture(std::string_view bytes) {
  Fields fields = decode_fields(bytes);
  return {static_cast<Capture::Kind>(std::stoi(fields.at(0).bytes)), std::move(fields.at(1).bytes),
          std::move(fields.at(2).bytes)};
}

void leave_capture(const fs::path &folder, const Capture &capture) {
  static std::atomic<unsigned> count = 0;
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  replace_file(folder / fmt::format("{:020}-{}-{:010}{}", now, getpid(), count++, extension),
               encode_capture(capture));
}

std::vector<Capture> take_captures(const fs::path &folder) {
  std::set<fs::path> paths;
  for (const fs::directory_entry &file : fs::directory_iterator(folder))
    if (file.path().extension() == extension)
      paths.insert(file.path());
  std::vector<Capture> captures;
  for (const fs::path &path : paths) {
    captures.push_back(decode_capture(read_file(path)));
    fs::remove(path);
  }
  return captures;
}

} // namespace kcheck
