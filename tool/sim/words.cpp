#include "tool/sim/words.h"

#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "tool/failure.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {

constexpr std::size_t most_mebibytes = 256;

SimulationWords::SimulationWords(std::string path)
    : path_(std::move(path)),
      text_(without_byte_order_mark(read_up_to(most_mebibytes, path_, "a simulation file"))) {
  if (text_.find('\0') != std::string::npos)
    throw Failure(fmt::format("'{}' has a zero byte; save it as UTF-8", path_));
}

bool SimulationWords::at_end() {
  while ((position_ = text_.find_first_not_of(white_space, position_)) != std::string::npos &&
         text_[position_] == '#')
    position_ = text_.find_first_of("\r\n", position_);
  return position_ == std::string::npos;
}

std::string_view SimulationWords::next(std::string_view wanted) {
  if (at_end())
    fail(fmt::format("the file ends after this, and lacks {}", wanted));
  start_ = position_;
  const bool is_header = text_[start_] == '<';
  end_ =
      std::min(text_.find_first_of(is_header ? ">#\r\n" : "<# \t\r\n\v\f", start_), text_.size());
  if (is_header && text_[end_] != '>')
    fail("this header lacks its closing '>'");
  position_ = end_ += is_header ? 1 : 0;
  return std::string_view(text_).substr(start_, end_ - start_);
}

Location SimulationWords::place() const {
  if (end_ == 0)
    return {path_};
  const auto lines = lines_of(std::string_view(text_).substr(0, start_ + 1));
  const std::size_t first = lines.back().data() - text_.data();
  return {path_, static_cast<unsigned>(lines.size()), static_cast<unsigned>(start_ - first + 1),
          static_cast<unsigned>(end_ - start_),
          text_.substr(first, text_.find_first_of("\r\n", first) - first)};
}

void SimulationWords::fail(const std::string &message) const { throw Failure(message, place()); }

} // namespace kcheck
