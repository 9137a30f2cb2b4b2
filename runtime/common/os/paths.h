// What std::filesystem cannot do with a path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>

namespace kcheck::os {

// Equal for all names and links of one file, and empty if there is no such file. Hosts that share
// a file system sort its files' identities alike.
std::string file_identity(const std::filesystem::path &path);

enum class Access : std::uint8_t { Write, Execute };
// Why this process lacks that access, if it does.
std::error_code access_error(const std::filesystem::path &path, Access wanted);

// Makes a new folder in `parent` that only this user can enter. Throws std::system_error.
std::filesystem::path make_unique_folder(const std::filesystem::path &parent,
                                         const std::string &name_prefix);
// Where temporary files belong. The folder may not exist.
std::filesystem::path temporary_folder();

} // namespace kcheck::os
