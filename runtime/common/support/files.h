// Whole files. Failures throw a std::exception, with the path in the message.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

std::string read_file(const std::filesystem::path &path);
std::optional<std::string> try_read_file(const std::filesystem::path &path);
// These two give nothing unless the path is a regular file, so they never drain or wait for a pipe.
std::string read_file_start(const std::filesystem::path &path, std::size_t bytes);
std::string read_file_if_small(const std::filesystem::path &path, std::uintmax_t most_bytes);
// For a file that the user named, which may be a pipe or a device that never ends. `what` says
// what it should hold, as in "a source".
std::string read_up_to(std::size_t mebibytes, const std::string &path, std::string_view what);
// Readers see the old file or the new one, never a part. Not for devices or pipes.
void replace_file(const std::filesystem::path &path, std::string_view bytes);

// The extensions are in lower case. The path's may be in either case, as on Windows.
bool has_extension(std::string_view path, std::initializer_list<std::string_view> extensions);
// A name that no other call gives, in any process. Such names sort by the time of the call.
std::string unique_file_name(std::string_view extension);
// Sorted by name.
std::vector<std::filesystem::path> files_in(const std::filesystem::path &folder,
                                            std::string_view extension);

} // namespace kcheck
