// Open files, pipes and sockets. Failures throw std::system_error, with the path in the message.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace kcheck::os {

// Closed with this object. Child processes do not inherit it.
class File {
public:
  enum class Mode : std::uint8_t {
    Read,
    Update,         // Reads and writes a file that exists.
    Append,         // To a file that exists.
    AppendOrCreate, // For a log that several processes share.
    Overwrite,      // Empties or creates the file, and then appends.
    CreateNew,      // Fails if the file exists.
  };

  // `failure` starts the message of each error. By default it names the path.
  File(const std::filesystem::path &path, Mode mode, std::string failure = {});
  // Takes over what a system call returned, and throws if that was an error.
  File(int handle, std::string failure);
  File(File &&other) noexcept;
  ~File() { close(); }

  // A file without a name, to which every write appends.
  static File in_memory(std::string failure);
  // Gives no input, and discards all output.
  static File null_device();

  // Waits for at least one byte. Empty at the end of the file.
  [[nodiscard]] std::string read_some() const;
  // Stops at the end of the file, or soon after it has more than `limit` bytes.
  [[nodiscard]] std::string read_rest(std::size_t limit = SIZE_MAX) const;
  [[nodiscard]] std::string read_from(std::uint64_t offset) const;
  void write(std::string_view bytes) const;
  // Drops what cannot be written, as when the application has closed the stream.
  void try_write(std::string_view bytes) const;

  void close();
  [[nodiscard]] std::uint64_t size() const;
  void clear() const;
  [[nodiscard]] bool is_terminal() const;
  // Waits for an advisory lock, which is held until the file is closed. Folders can be locked too.
  // Does nothing on a file system without locks.
  void lock() const;

  [[nodiscard]] File duplicate(std::string failure) const;
  // Makes one of the standard streams refer to this file, in child processes too.
  void replace(const File &standard_stream) const;

  [[nodiscard]] int handle() const { return handle_; }

private:
  int handle_;
  std::string failure_;
};

const File &standard_input();
const File &standard_output();
const File &standard_error();

// Appends in one write, so that the entries of several processes do not mix. The file must exist.
// It is opened for each call, because applications close the descriptors that they do not know.
void append_to_file(const std::filesystem::path &path, std::string_view bytes);

// The start of a file, as memory that other processes share. The file must have no holes, since
// touching one on a full disk ends the process.
class MappedFile {
public:
  MappedFile(const std::filesystem::path &path, std::size_t size);
  MappedFile(const MappedFile &) = delete;
  ~MappedFile();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

private:
  std::span<std::byte> bytes_;
};

// Throws the std::system_error for the system call that has just failed.
[[noreturn]] void throw_last_error(const std::string &failure);

} // namespace kcheck::os
