#include "runtime/common/os/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <utility>

namespace kcheck::os {
namespace {

int flags_for(File::Mode mode) {
  switch (mode) {
  case File::Mode::Read:
    return O_RDONLY;
  case File::Mode::Update:
    return O_RDWR;
  case File::Mode::Append:
    return O_WRONLY | O_APPEND;
  case File::Mode::AppendOrCreate:
    return O_WRONLY | O_APPEND | O_CREAT;
  case File::Mode::Overwrite:
    return O_WRONLY | O_APPEND | O_CREAT | O_TRUNC;
  case File::Mode::CreateNew:
    break;
  }
  return O_WRONLY | O_CREAT | O_EXCL;
}

std::string cannot(const char *verb, const std::filesystem::path &path) {
  return std::string("cannot ") + verb + " '" + path.native() + "'";
}

// Never destroyed, so the stream stays open while the process exits.
template <int Handle>
const File &standard_stream(const char *failure) {
  static const File *const stream = new File(Handle, failure);
  return *stream;
}

} // namespace

void throw_last_error(const std::string &failure) {
  throw std::system_error(errno, std::generic_category(), failure);
}

File::File(const std::filesystem::path &path, Mode mode, std::string failure)
    : failure_(failure.empty() ? cannot(mode == Mode::Read ? "read" : "write", path)
                               : std::move(failure)) {
  handle_ = open(path.c_str(), flags_for(mode) | O_CLOEXEC, 0666);
  if (handle_ < 0)
    throw_last_error(failure_);
}

File::File(int handle, std::string failure) : handle_(handle), failure_(std::move(failure)) {
  if (handle_ < 0)
    throw_last_error(failure_);
}

File::File(File &&other) noexcept
    : handle_(std::exchange(other.handle_, -1)), failure_(std::move(other.failure_)) {}

void File::close() {
  if (handle_ >= 0)
    ::close(std::exchange(handle_, -1));
}

File File::in_memory(std::string failure) {
  File file(memfd_create("kcheck", MFD_CLOEXEC), std::move(failure));
  fcntl(file.handle_, F_SETFL, O_APPEND);
  return file;
}

File File::null_device() { return {"/dev/null", Mode::Update}; }

std::string File::read_some() const {
  std::array<char, 16384> block{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(handle_, block.data(), block.size()));
  if (count < 0)
    throw_last_error(failure_);
  return {block.data(), static_cast<std::size_t>(count)};
}

std::string File::read_rest(std::size_t limit) const {
  std::string bytes;
  for (std::string block; bytes.size() <= limit && !(block = read_some()).empty();)
    bytes += block;
  return bytes;
}

std::string File::read_from(std::uint64_t offset) const {
  lseek(handle_, static_cast<off_t>(offset), SEEK_SET);
  return read_rest();
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(handle_, bytes.data(), bytes.size()));
    if (count < 0)
      throw_last_error(failure_);
    bytes.remove_prefix(count);
  }
}

void File::try_write(std::string_view bytes) const try {
  write(bytes);
} catch (const std::system_error &) {
  return;
}

std::uint64_t File::size() const { return lseek(handle_, 0, SEEK_END); }
void File::clear() const { std::ignore = ftruncate(handle_, 0); }
bool File::is_terminal() const { return isatty(handle_) != 0; }
void File::lock() const { flock(handle_, LOCK_EX); }

File File::duplicate(std::string failure) const {
  return {fcntl(handle_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), std::move(failure)};
}

void File::replace(const File &standard_stream) const { dup2(handle_, standard_stream.handle_); }

const File &standard_input() { return standard_stream<0>("cannot read the standard input"); }
const File &standard_output() { return standard_stream<1>("cannot write to the standard output"); }
const File &standard_error() { return standard_stream<2>("cannot write to the standard error"); }

void append_to_file(const std::filesystem::path &path, std::string_view bytes) {
  const File file(path, File::Mode::Append);
  const ssize_t written = ::write(file.handle(), bytes.data(), bytes.size());
  if (const int error = written < 0 ? errno : ENOSPC; written != std::ssize(bytes))
    throw std::system_error(error, std::generic_category(), cannot("write", path));
}

MappedFile::MappedFile(const std::filesystem::path &path, std::size_t size) {
  const std::string failure = cannot("use", path);
  const File file(path, File::Mode::Update, failure);
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.handle(), 0);
  if (memory == MAP_FAILED)
    throw_last_error(failure);
  bytes_ = {static_cast<std::byte *>(memory), size};
}

MappedFile::~MappedFile() { munmap(bytes_.data(), bytes_.size()); }

} // namespace kcheck::os
