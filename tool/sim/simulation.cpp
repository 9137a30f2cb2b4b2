#include "tool/sim/simulation.h"

#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "tool/failure.h"
#include "tool/launch/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace kcheck {
namespace {

namespace fs = std::filesystem;
using Mistake = std::invalid_argument; // In the last word.

constexpr std::size_t most_mebibytes = 256;

struct Header {
  std::optional<std::uint64_t> size;
  std::optional<Scalar> scalar;
  std::optional<std::string_view> fill;
  std::optional<std::string_view> range;
  bool dump = false;
  bool hex = false;
  bool noinit = false;
  bool null = false;
  bool ro = false;
  bool wo = false;
};

std::uint64_t read_size(std::string_view word, std::uint64_t least) {
  std::uint64_t size = 0;
  const auto [end, error] =
      std::from_chars(word.begin() + (word.starts_with('+') ? 1 : 0), word.end(), size);
  if (error != std::errc() || end != word.end() || size < least)
    throw Mistake(fmt::format("'{}' is not a size, which is a whole number from {}", word, least));
  return size;
}

Header read_header(std::string_view text) {
  Header header;
  const std::map<std::string_view, bool *> flags{{"dump", &header.dump},     {"hex", &header.hex},
                                                 {"noinit", &header.noinit}, {"null", &header.null},
                                                 {"ro", &header.ro},         {"wo", &header.wo}};
  for (const std::string_view word : split(text.substr(1, text.size() - 2), white_space)) {
    const std::string_view value = word.substr(word.find('=') + 1);
    if (flags.contains(word))
      *flags.at(word) = true;
    else if (word.starts_with("size="))
      header.size = read_size(value, 0);
    else if (word.starts_with("fill="))
      header.fill = value;
    else if (word.starts_with("range="))
      header.range = value;
    else if (!scalar_named(word))
      throw Mistake(
          fmt::format("'{}' is none of size=, fill=, range=, noinit, null, dump, hex, ro, "
                      "wo and the names of scalar types",
                      word));
    else if (std::exchange(header.scalar, scalar_named(word)))
      throw Mistake("the header names two types");
  }
  return header;
}

void check_header(const Header &header, const Parameter &parameter) {
  const bool is_buffer =
      parameter.kind == Parameter::Kind::Pointer && parameter.space != Space::Local;
  const int contents = (header.fill ? 1 : 0) + (header.range ? 1 : 0) + (header.noinit ? 1 : 0);
  if (parameter.kind != Parameter::Kind::Pointer && parameter.kind != Parameter::Kind::Value)
    throw Mistake("a simulation file gives only values and pointers; use a launch line");
  if (!is_buffer && (header.null || header.noinit || header.dump))
    throw Mistake("null, noinit and dump are only for buffers");
  if ((header.ro || header.wo) && (!is_buffer || parameter.space != Space::Global))
    throw Mistake("ro and wo are only for global buffers");
  if (header.ro && header.wo)
    throw Mistake("a buffer cannot be both ro and wo");
  if (header.null && (header.size || header.dump || contents > 0))
    throw Mistake("null takes no size, contents or dump");
  if (!header.null && !header.size)
    throw Mistake("the header lacks size=BYTES");
  if (contents > 1)
    throw Mistake("only one of fill, range and noinit can be given");
}

NumberFormat format_of(const Header &header, Types types, const Type &type) {
  const Element element = element_of(types, type);
  const bool is_plain = element.is_opaque ? type.kind == Type::Kind::Void
                                          : scalar_named(scalar_name(element.scalar)).has_value();
  if (!header.scalar && !is_plain)
    throw Mistake(fmt::format("the header has to name a scalar type, such as uchar, for the values "
                              "of a {}",
                              type.name));
  const Scalar scalar = header.scalar.value_or(element.scalar);
  if (*header.size % scalar.size != 0)
    throw Mistake(fmt::format("the size is no multiple of {}, that of a {}", scalar.size,
                              scalar_name(scalar)));
  return {scalar, header.hex};
}

std::string read_bytes(const Header &header, NumberFormat format, SimulationWords &words) {
  const std::uint64_t count = *header.size / format.scalar.size;
  if (header.range)
    return read_number_range(format, count, *header.range);
  if (!header.fill) {
    const std::string wanted = fmt::format("some of the argument's {} values", count);
    return read_numbers(format, count, [&] { return words.next(wanted); });
  }
  const auto fill = [&] { return *header.fill; };
  return repeat_to_size(read_numbers(format, std::min<std::uint64_t>(count, 1), fill),
                        *header.size);
}

} // namespace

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

Simulation::Simulation(const std::string &path)
    : words_(path), source_path_(words_.next("the path of a source")) {
  // Oclgrind looks only in the current folder.
  if (!fs::is_regular_file(source_path_))
    source_path_ = fs::path(path).parent_path() / source_path_;
  if (!fs::is_regular_file(source_path_))
    words_.fail("there is no such source, in the current folder or beside this file");
  if (read_file_start(source_path_, 4) == "BC\xc0\xde")
    words_.fail("this is LLVM bitcode, and kcheck needs OpenCL C source");
}

LaunchRange Simulation::read_range() {
  LaunchRange range{.dimensions = 3};
  for (std::uint64_t &size : range.global)
    size = read_size(words_.next("three global sizes"), 1);
  std::uint64_t items = 1;
  const std::uint64_t *global = range.global.data();
  for (std::uint64_t &size : range.local.emplace()) {
    size = read_size(words_.next("three local sizes"), 1);
    if (__builtin_mul_overflow(items, *global++, &items))
      throw Mistake("the number of work-items does not fit 64 bits");
  }
  return range;
}

Argument Simulation::read_argument(const Parameter &parameter, Types types,
                                   std::uint64_t largest_buffer) {
  const std::string_view word = words_.next(fmt::format("argument `{}`", parameter.name));
  if (!word.starts_with('<'))
    throw Mistake("expected a header, such as <size=64 fill=0>");
  const Header header = read_header(word);
  check_header(header, parameter);
  const Type &type = types[parameter.type];
  const bool is_value = parameter.kind == Parameter::Kind::Value;
  if (header.null)
    return {std::shared_ptr<const Memory>()};
  if (is_value && header.size != type.size)
    throw Mistake(fmt::format("the size has to be {}, that of a {}", type.size, type.name));
  if (header.size > largest_buffer)
    throw Mistake(fmt::format("the device's largest buffer has {} bytes", largest_buffer));
  // OpenCL has no empty memory. A single byte holds no wider element, and a null pointer no byte.
  const std::uint64_t size =
      *header.size == 0 && element_of(types, type).size() > 1 ? 1 : *header.size;
  if (!is_value && parameter.space == Space::Local) {
    if (size == 0)
      throw Mistake("OpenCL has no empty local memory; give a size from 1");
    return {LocalMemory{size}};
  }

  const NumberFormat format = format_of(header, types, type);
  if (is_value)
    return {read_bytes(header, format, words_)};
  auto memory = std::make_shared<Memory>(Memory{{size}, type});
  if (!header.noinit) {
    std::string bytes = read_bytes(header, format, words_);
    bytes.resize(size);
    memory->contents.make = [bytes = std::move(bytes)] { return bytes; };
  }
  memory->access = header.ro ? CL_MEM_READ_ONLY : header.wo ? CL_MEM_WRITE_ONLY : CL_MEM_READ_WRITE;
  if (header.dump)
    dumps_.push_back({parameter.name, format, *header.size == 0 ? nullptr : memory});
  return {size == 0 ? nullptr : std::shared_ptr<const Memory>(std::move(memory))};
}

Launch Simulation::bind(const Manifest &manifest, std::uint64_t largest_buffer) {
  const std::string_view name = words_.next("the name of a kernel");
  Launch launch{manifest.find_kernel(name), words_.place()};
  if (launch.kernel == nullptr)
    words_.fail(
        fmt::format("'{}' has no kernel `{}`; {}", source_path_, name, list_kernels(manifest)));
  launch.range_span = {launch.at.column - 1, launch.at.length};
  std::string subject;
  try {
    launch.range = read_range();
    for (const Parameter &parameter : launch.kernel->parameters) {
      subject = fmt::format("argument `{}`: ", parameter.name);
      launch.arguments.push_back(read_argument(parameter, manifest.types, largest_buffer));
      launch.arguments.back().span = launch.range_span;
    }
  } catch (const Mistake &mistake) {
    words_.fail(subject + mistake.what());
  }
  if (!words_.at_end()) {
    words_.next("");
    words_.fail(fmt::format("`{}` has no argument left for this", name));
  }
  return launch;
}

std::string Simulation::dumps(const std::function<std::string(const Memory &)> &read) const {
  std::string text;
  for (const Dump &dump : dumps_) {
    const std::string bytes = dump.memory ? read(*dump.memory) : "";
    text += fmt::format("\nArgument '{}': {} bytes\n{}\n", dump.name, bytes.size(),
                        show_numbers(dump.format, dump.name, bytes));
  }
  return text;
}

} // namespace kcheck
