#include "runtime/observers/capture/capture.h"

#include "runtime/common/support/fields.h"
#include "runtime/common/support/files.h"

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
  replace_file(folder / unique_file_name(extension), encode_capture(capture));
}

std::vector<Capture> take_captures(const fs::path &folder) {
  std::vector<Capture> captures;
  for (const fs::path &path : files_in(folder, extension)) {
    captures.push_back(decode_capture(read_file(path)));
    fs::remove(path);
  }
  return captures;
}

} // namespace kcheck
