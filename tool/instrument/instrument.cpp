#include "tool/instrument/instrument.h"

#include "runtime/common/support/source_text.h"
#include "runtime/opencl/stored/instrumented_source.h"
#include "tool/failure.h"
#include "tool/files.h"
#include "tool/instrument/flatten.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace kcheck {
namespace {

std::string as_header(std::string_view source, const std::string &symbol) {
  std::string text =
      fmt::format(R"(/* Written by 'kcheck instrument'. Link libkcheck to build it. */
#pragma once
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"
static const char {}[] =)",
                  symbol);
  while (!source.empty()) {
    const std::size_t length = std::min(source.find('\n'), source.size() - 1) + 1;
    text += "\n    " + c_literal(source.substr(0, length));
    source.remove_prefix(length);
  }
  return text + ";\n#pragma GCC diagnostic pop\n";
}

std::string instrumented_text(const SourceUnit &unit, const Flattened &flattened,
                              const RewriteResult &rewrite, unsigned address_bits,
                              const Invocation &invocation) {
  Instrumented contents{flattened.text, unit.options, invocation.settings.checks, address_bits};
  std::erase_if(contents.options,
                [](const std::string &option) { return option.starts_with("-I"); });
  const std::string source = write_instrumented(std::move(contents), rewrite);
  return invocation.header_symbol.empty() ? source : as_header(source, invocation.header_symbol);
}

// Each included file is a target too, so that it may be deleted.
std::string depfile_text(const std::string &output, const std::string &source,
                         const Flattened &flattened, const RewriteResult &rewrite) {
  std::set<std::filesystem::path> included;
  for (const std::string &file : flattened.files)
    included.insert(std::filesystem::absolute(file));
  for (const SourceFile &file : rewrite.included)
    included.insert(std::filesystem::absolute(file.name));
  std::string rule = fmt::format("{}: {}", for_make(output), for_make(source));
  std::string targets;
  for (const std::filesystem::path &file : included) {
    rule += " \\\n  " + for_make(file.native());
    targets += for_make(file.native()) + ":\n";
  }
  return rule + '\n' + targets;
}

} // namespace

std::string for_make(std::string_view path) {
  std::string word;
  for (const char letter : path) {
    word += letter == '$' ? "$" : letter == ' ' || letter == '#' || letter == ':' ? "\\" : "";
    word += letter;
  }
  return word;
}

std::string output_for(const std::string &path, const Invocation &invocation) {
  namespace fs = std::filesystem;
  if (invocation.output_dir.empty())
    return invocation.hook ? fs::path(path).replace_extension(".checked.cl").native()
                           : invocation.output;
  const fs::path below =
      fs::absolute(path).lexically_normal().lexically_relative(fs::current_path());
  if (*below.begin() == "..")
    throw Failure(fmt::format("--output-dir: '{}' is not below the current folder", path));
  return invocation.output_dir / below;
}

std::optional<Note> write_outputs(const SourceUnit &unit, const RewriteResult &rewrite,
                                  unsigned address_bits, const Invocation &invocation) {
  const std::string output = output_for(unit.source.name, invocation);
  const Flattened flattened = flatten(unit);
  if (!invocation.depfile.empty())
    write_output(invocation.depfile, depfile_text(output, unit.source.name, flattened, rewrite));
  write_output(output, instrumented_text(unit, flattened, rewrite, address_bits, invocation));
  if (!flattened.undecided)
    return std::nullopt;
  return Note{"this file cannot be put into the output, so the driver will have to find it",
              *flattened.undecided};
}

} // namespace kcheck
