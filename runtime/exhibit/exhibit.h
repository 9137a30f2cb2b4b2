// What a page shows besides the report. Checked processes leave each exhibit as a file beside
// their journals, already as the JSON that the page reads.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace kcheck {

// Set by the command when a page is asked for.
inline constexpr const char *page_variable = "KCHECK_PAGE";

struct Exhibit {
  enum class Kind : std::uint8_t { Source, Prints, FaultyLaunch, Launch, Omission };
  Kind kind = Kind::Source;
  std::string name; // Of a source. Of those launches that have the same one, a page shows one.
  std::string json;
};

std::string encode_exhibit(const Exhibit &exhibit);
Exhibit decode_exhibit(std::string_view bytes);

// Thread-safe. Throws std::system_error.
void leave_exhibit(const std::filesystem::path &folder, const Exhibit &exhibit);
// Removes them. Each process's are in the order that it left them.
std::vector<Exhibit> take_exhibits(const std::filesystem::path &folder);

} // namespace kcheck
