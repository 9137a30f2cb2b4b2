#include "runtime/exhibit/exhibit.h"

#include "runtime/support/fields.h"
#include "runtime/support/files.h"

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <set>
#include <unistd.h>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".exhibit";

} // namespace

std::string encode_exhibit(const Exhibit &exhibit) {
  return encode_fields({{"kind", std::to_string(static_cast<int>(exhibit.kind))},
                        {"name", exhibit.name},
                        {"json", exhibit.json}});
}

Exhibit decode_exhibit(std::string_view bytes) {
  Fields fields = decode_fields(bytes);
  return {static_cast<Exhibit::Kind>(std::stoi(fields.at(0).bytes)), std::move(fields.at(1).bytes),
          std::move(fields.at(2).bytes)};
}

void leave_exhibit(const fs::path &folder, const Exhibit &exhibit) {
  static std::atomic<unsigned> count = 0;
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  replace_file(folder / fmt::format("{:020}-{}-{:010}{}", now, getpid(), count++, extension),
               encode_exhibit(exhibit));
}

std::vector<Exhibit> take_exhibits(const fs::path &folder) {
  std::set<fs::path> paths;
  for (const fs::directory_entry &file : fs::directory_iterator(folder))
    if (file.path().extension() == extension)
      paths.insert(file.path());
  std::vector<Exhibit> exhibits;
  for (const fs::path &path : paths) {
    exhibits.push_back(decode_exhibit(read_file(path)));
    fs::remove(path);
  }
  return exhibits;
}

} // namespace kcheck
