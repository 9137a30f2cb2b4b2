#include "runtime/opencl/stored/instrumented_source.h"

#include "runtime/common/support/compression.h"
#include "runtime/common/support/fields.h"
#include "runtime/common/support/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

namespace kcheck {
namespace {

// Every format starts with the title, so that an earlier runtime can refuse a later one.
constexpr std::string_view title = "// An instrumented source of kcheck, in format ";
constexpr std::string_view first_line = "// An instrumented source of kcheck, in format 1.";
constexpr std::string_view data_line = "// The data for kcheck's runtime:";
constexpr std::string_view last_line = "// The end of the data for kcheck's runtime.";
constexpr std::size_t bytes_in_line = 48;

// The name of the field with the checked code gives the version of its interface to the runtime:
// runtime/common/model and runtime/device/records.h. These only grow, so a runtime runs the code of
// every earlier version. Add a name whenever an earlier runtime could not run new code. The first
// name is the one that the first release wrote for version 1.
constexpr std::array<std::string_view, 2> rewrite_fields{
    "rewrite-0.1.0-9918ad3dda4d127d9ae46003bb11cc734efbf37a9a391ac5041df465db509628", "rewrite-2"};

// Every driver defines the macro, and a compiler that only reads the file does not.
constexpr std::string_view needs_runtime = R"(#ifdef __OPENCL_VERSION__
#error "this source was instrumented by kcheck and needs its runtime: link libkcheck ahead of libOpenCL, or start the application with 'kcheck run'"
#endif
)";

// The size of the bytes, then their compressed form.
std::string as_comments(std::string_view bytes) {
  const std::string packed = compress(bytes, Compression::Small);
  std::string text = fmt::format("// {}\n", bytes.size());
  for (std::size_t at = 0; at < packed.size(); at += bytes_in_line) {
    const std::string_view line = std::string_view(packed).substr(at, bytes_in_line);
    const std::span numbers(reinterpret_cast<const unsigned char *>(line.data()), line.size());
    text += fmt::format("// {:02x}\n", fmt::join(numbers, ""));
  }
  return text;
}

[[noreturn]] void fail_damaged() {
  throw std::runtime_error("the instrumented source is damaged; run 'kcheck instrument' again");
}

std::string from_comments(std::string_view text) try {
  const std::vector<std::string_view> words = split(text, "/ \t\r\n");
  std::vector<unsigned char> packed;
  std::size_t size = 0;
  for (const std::string_view &word : words)
    if (&word == words.data())
      std::from_chars(word.begin(), word.end(), size);
    else
      for (std::size_t at = 0; at + 2 <= word.size(); at += 2)
        std::from_chars(&word[at], &word[at] + 2, packed.emplace_back(), 16);
  return decompress({reinterpret_cast<const char *>(packed.data()), packed.size()}, size);
} catch (const std::runtime_error &) {
  fail_damaged();
}

// Fields of other names are for later versions to add.
Instrumented read_contents(Fields fields) {
  Instrumented contents;
  for (const CheckName &check : check_names)
    contents.checks.*check.is_on = false;
  for (auto &[name, bytes] : fields) {
    contents.is_current |= name == rewrite_fields.back();
    if (name == "original")
      contents.original = std::move(bytes);
    else if (name == "option")
      contents.options.push_back(std::move(bytes));
    else if (name == "address-bits")
      contents.address_bits = bytes == "32" ? 32 : 64;
    else if (std::ranges::count(rewrite_fields, name) > 0)
      contents.rewrite = std::move(bytes);
    else if (name == "check")
      for (const CheckName &check : check_names)
        contents.checks.*check.is_on |= check.name == bytes;
  }
  return contents;
}

} // namespace

std::string write_instrumented(Instrumented contents, RewriteResult rewrite) {
  rewrite.included.clear();
  rewrite.not_found.clear();
  Fields fields{{"original", std::move(contents.original)},
                {"address-bits", std::to_string(contents.address_bits)},
                {std::string(rewrite_fields.back()), encode(rewrite)}};
  for (std::string &option : contents.options)
    fields.push_back({"option", std::move(option)});
  for (std::string &check : contents.checks.names())
    fields.push_back({"check", std::move(check)});
  return fmt::format("{}\n{}{}\n{}\n{}{}\n", first_line, needs_runtime,
                     rewrite.checked_sources.at(0), data_line, as_comments(encode_fields(fields)),
                     last_line);
}

bool has_instrumented_source(std::string_view text) {
  return text.find(title) != std::string_view::npos;
}

std::vector<InstrumentedPart> read_instrumented(std::string_view text) {
  std::vector<InstrumentedPart> parts;
  while (has_instrumented_source(text)) {
    const std::size_t first = text.find(title);
    if (!text.substr(first).starts_with(first_line))
      throw std::runtime_error(
          "a later version of kcheck instrumented the source, in a format that this one cannot "
          "read; upgrade kcheck, or instrument the original again");
    const std::size_t last = text.find(last_line, first);
    const std::size_t data = text.rfind(data_line, last);
    if (last == std::string_view::npos || data == std::string_view::npos || data < first)
      fail_damaged();
    const std::string_view comments = text.substr(data, last - data).substr(data_line.size());
    const std::size_t end = last + last_line.size();
    parts.push_back({text.substr(0, first), first_line, text.substr(data, end - data),
                     text.substr(end), read_contents(decode_fields(from_comments(comments)))});
    text.remove_prefix(end);
  }
  return parts;
}

} // namespace kcheck
