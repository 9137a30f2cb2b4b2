// What buffers and images hold before their first launch.
#pragma once

#include "tool/launch/values.h"

#include <filesystem>
#include <functional>

namespace kcheck {

// Made on demand, so that a file's buffers are not all held twice.
struct Contents {
  std::uint64_t size = 0;
  std::function<std::string()> make; // Null leaves the memory unwritten.
};

std::string repeat_to_size(std::string bytes, std::uint64_t size);

// One for each source file, since its launch lines share a stream of random numbers.
// The functions throw LineError.
class ContentsReader {
public:
  ContentsReader(Types types, std::filesystem::path folder, std::uint64_t largest);

  // `[N]`, `[N]:FILL`, `{...}` or `@FILE`
  Contents buffer(const Type &type, const Value &value);
  // `count` elements, with what follows the colon of `value`, or else zeros.
  Contents sized(const Type &type, std::uint64_t count, const Value &value);

private:
  Contents generated(const Type &type, std::uint64_t size, const Value &fill);
  [[nodiscard]] Contents listed(const Type &type, const Value &list) const;
  [[nodiscard]] Contents loaded(const Type &type, const Value &file) const;
  void check_size(std::uint64_t count, std::uint64_t element_size, Span span) const;

  Types types_;
  std::filesystem::path folder_;
  std::uint64_t largest_;
  std::uint64_t drawn_ = 0;
};

} // namespace kcheck
