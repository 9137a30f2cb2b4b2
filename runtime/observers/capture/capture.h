// What a page shows besides the report. Checked processes leave each capture as a file beside
// their journals, already as the JSON that the page reads.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace kcheck {

struct Capture {
  enum class Kind : std::uint8_t { Source, Prints, FaultyLaunch, Launch, Omission };
  Kind kind = Kind::Source;
  std::string name; // Of a source. Of those launches that have the same one, a page shows one.
  std::string json;
};

std::string encode_capture(const Capture &capture);
Capture decode_capture(std::string_view bytes);

// Thread-safe. Throws std::system_error.
void leave_capture(const std::filesystem::path &folder, const Capture &capture);
// Removes them. Each process's are in the order that it left them.
std::vector<Capture> take_captures(const std::filesystem::path &folder);

} // namespace kcheck
