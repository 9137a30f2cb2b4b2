// Whole files. Failures throw std::system_error, with the path in the message.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kcheck {

// An open file descriptor, closed with this object.
class Descriptor {
public:
  // Takes what open() or the like returned, and throws about `what` if that was a failure.
  Descriptor(int number, const std::string &what);
  Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor &operator=(Descriptor &&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

private:
  int number_;
};

// From the descriptor's position to its end.
std::string read_all(int descriptor, const std::string &what);
void write_all(int descriptor, std::string_view bytes, const std::string &what);

std::string read_file(const std::filesystem::path &path);
std::optional<std::string> try_read_file(const std::filesystem::path &path);
// Readers see the old file or the new one, never a part. Not for devices or pipes.
void replace_file(const std::filesystem::path &path, std::string_view bytes);

} // namespace kcheck
