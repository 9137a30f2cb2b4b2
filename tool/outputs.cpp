#include "tool/outputs.h"

#include "runtime/common/os/paths.h"
#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "runtime/common/suppress/rules.h"
#include "runtime/observers/recording/recording.h"
#include "runtime/opencl/stored/instrumented_source.h"
#include "tool/failure.h"
#include "tool/files.h"
#include "tool/inputs.h"
#include "tool/instrument/instrument.h"
#include "tool/launch/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <set>

namespace kcheck {
namespace {

namespace fs = std::filesystem;
using Text = std::string_view;

constexpr Text merged_field = "\"merged_reports\"";

struct Output {
  Text option;
  std::string path;
  Text what;
  // Whether a file that starts and ends with this text is an earlier output of the kind.
  std::function<bool(Text)> is_earlier;
};

// The start of the file and, if it is long, its end.
std::string sample_of(const std::string &path) {
  constexpr std::streamoff part = 16384;
  std::ifstream file(path, std::ios::ate);
  const std::streamoff size = std::max<std::streamoff>(file.tellg(), 0);
  std::string sample(std::min(size, 2 * part), '\0');
  file.seekg(0).read(sample.data(), size > 2 * part ? part : size);
  if (size > 2 * part)
    file.seekg(size - part).read(&sample[part], part);
  return sample;
}

bool has(Text text, Text part) { return text.find(part) != Text::npos; }

bool is_json_report(Text text) {
  return trim(without_byte_order_mark(text)).starts_with('{') &&
         (has(text, "\"checks_left_out\"") ||
          (has(text, "\"unchecked_launches\"") && has(text, "\"version\"")));
}

// A full disk may have cut an output short, even within its opening.
bool opens_with(Text text, Text opening) {
  return text.starts_with(opening) || opening.starts_with(text);
}

bool is_sarif(Text text) {
  constexpr Text opening = R"({
  "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
  "runs": [
    {
      "columnKind": "unicodeCodePoints",)";
  return opens_with(text, opening) ||
         (text.starts_with('{') && has(text, "sarif-schema") && has(text, "\"kcheck\""));
}

bool is_junit(Text text) {
  constexpr Text opening = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                           "  <testsuite name=\"kcheck\"";
  return opening.starts_with(text) ||
         (text.starts_with('<') && has(text, "<testsuite name=\"kcheck\""));
}

bool is_page(Text text) { return text.starts_with('<') && has(text, "<title>kcheck"); }
bool is_lcov(Text text) { return opens_with(text, "TN:\nSF:"); }
bool is_timeline(Text text) {
  return opens_with(text, R"({"displayTimeUnit":"ns","traceEvents":[)");
}

std::string without_colours(Text text) {
  std::string plain;
  bool is_in_escape = false;
  for (const char letter : text) {
    is_in_escape |= letter == '\033';
    if (!is_in_escape)
      plain += letter;
    is_in_escape &= letter != 'm' && letter != '\n';
  }
  return plain;
}

// A run that was killed has left no closing line, and its findings start as a compiler's do.
bool is_log(Text coloured) {
  const std::string plain = without_colours(coloured);
  const Text text = plain;
  const Text first = text.substr(0, text.find('\n'));
  const Text last = trim(text).substr(trim(text).rfind('\n') + 1);
  if (opens_with(text, "kcheck: ") || last.starts_with("kcheck: "))
    return true;
  return (has(first, ": error: ") || has(first, ": warning: ") || has(first, ": note: ")) &&
         (has(text, "note: in kernel `") || has(text, " [unchecked]") ||
          has(text, "this suppression is ") || has(text, "\nkcheck: ") ||
          is_named_like_a_kernel_file(std::string(first.substr(0, first.find(':')))));
}

// One rule without a recipe, which makes some file from a kernel, and then empty rules.
bool is_depfile(Text text, const std::string &source) {
  const std::vector<Text> lines = lines_of(text);
  const std::size_t colon = lines.empty() ? Text::npos : lines[0].find(": ");
  if (colon == Text::npos || lines[0].substr(0, colon).find_first_of("./") == Text::npos)
    return false;
  Text input = lines[0].substr(colon + 2);
  input.remove_suffix(input.ends_with(" \\") ? 2 : 0);
  return (input == for_make(source) || is_named_like_a_kernel_file(std::string(input))) &&
         std::all_of(lines.begin() + 1, lines.end(),
                     [](Text line) { return line.starts_with("  ") || line.starts_with('/'); });
}

bool has_rules(const std::string &path, Text text) {
  for (const Text line : lines_of(without_byte_order_mark(text))) {
    const std::vector<Text> words = split(line, white_space);
    if (!words.empty() && words[0] != "#" && !words[0].starts_with("##"))
      return words[0] == "format" ||
             (!has(text, Text("\0", 1)) &&
              std::ranges::any_of(read_rules(path), [](const Rule &rule) {
                return rule.line.problem.empty() &&
                       (rule.kind != "*" || rule.kernel || rule.file || rule.code);
              }));
  }
  return true;
}

std::string without(int (*is_unwanted)(int), std::string name) {
  std::erase_if(name, [&](unsigned char letter) { return is_unwanted(letter) != 0; });
  return name;
}

// Shells sort by bytes, or by a locale's rules, which ignore case and often punctuation.
bool may_sort_before(const std::string &one, const std::string &other) {
  return one < other || lower_case(one) <= lower_case(other) ||
         lower_case(without(ispunct, one)) <= lower_case(without(ispunct, other));
}

// In `kcheck report --json r.*.json`, the glob's first match has taken the place of the output's
// name, and is of the output's own kind. Only its name and its place in the command can tell.
void refuse_first_match(const Output &output, const Invocation &invocation) {
  const std::vector<std::string> &shards = invocation.operands;
  if ((output.option != "json" && output.option != "save") || invocation.form() == Command::Run ||
      shards.empty() || fs::path(output.path).extension() != fs::path(shards[0]).extension())
    return;
  const bool is_numbered = without(isdigit, output.path) == without(isdigit, shards[0]);
  const std::array<Text, 2> glob{output.path, shards[0]};
  if (is_numbered || (!std::ranges::search(invocation.words, glob).empty() &&
                      may_sort_before(output.path, shards[0])))
    throw Failure(fmt::format(
        "--{}: will not write over '{}', which may be an input that a glob matched; give the "
        "output a name of its own, or {}",
        output.option, output.path,
        is_numbered ? "delete that file first"
                    : fmt::format("write --{}={} to replace it", output.option, output.path)));
}

void add_instrumented(std::vector<Output> &outputs, const Invocation &invocation,
                      const std::string &source) {
  const std::string path = output_for(source, invocation);
  // A build may have copied the kernel there before it took to instrumenting it.
  const auto is_earlier = [path, source](Text text) {
    return has_instrumented_source(text.substr(0, 512)) ||
           (fs::path(path).filename() == fs::path(source).filename() &&
            try_read_file(path) == try_read_file(source));
  };
  const Text option = !invocation.output.empty()       ? "output"
                      : !invocation.output_dir.empty() ? "output-dir"
                                                       : "hook";
  outputs.push_back({option, path, "an instrumented source", is_earlier});
  const auto is_own_depfile = [&invocation, path, source](Text text) {
    const bool is_rule = has(text.substr(0, text.find('\n')), ": ") && !has(text, "\n\t");
    return is_depfile(text, source) || (is_rule && (has_extension(invocation.depfile, {".d"}) ||
                                                    text.starts_with(for_make(path) + ": ")));
  };
  outputs.push_back({"depfile", invocation.depfile, "a depfile", is_own_depfile});
}

std::vector<Output> outputs_of(const Invocation &invocation,
                               std::span<const std::string> instrumented) {
  const auto is_rules = [&](Text text) { return has_rules(invocation.new_suppressions, text); };
  std::vector<Output> outputs{
      {"json", invocation.json, "a JSON report of kcheck", is_json_report},
      {"sarif", invocation.sarif, "a SARIF report of kcheck", is_sarif},
      {"junit", invocation.junit, "a JUnit report of kcheck", is_junit},
      {"html", invocation.html, "a page of kcheck", is_page},
      {"lcov", invocation.lcov, "a coverage file", is_lcov},
      {"timeline", invocation.timeline, "a timeline", is_timeline},
      {"log-file", invocation.settings.log_file, "a log of kcheck", is_log},
      {"save", invocation.saved_recording, "a recording", is_recording},
      {"write-suppressions", invocation.new_suppressions, "a suppression file", is_rules}};
  for (const std::string &request : invocation.dumps)
    if (const std::size_t equals = request.find('='); equals != std::string::npos)
      outputs.push_back({"dump", request.substr(equals + 1), "a NumPy array", is_npy});
  for (const Output &output : outputs)
    if (is_named_like_a_kernel_file(output.path))
      throw Failure(
          fmt::format("--{}: will not write a report to '{}', which is named like a kernel file",
                      output.option, output.path));
  for (const std::string &source : instrumented)
    add_instrumented(outputs, invocation, source);
  std::erase_if(outputs, [](const Output &output) { return output.path.empty(); });
  return outputs;
}

// Equal for all the names and links of one file, and for those of one that is yet to be made.
std::string identity_of(const std::string &path) {
  if (std::string identity = os::file_identity(path); !identity.empty())
    return identity;
  std::error_code unreadable;
  return fs::weakly_canonical(fs::absolute(path, unreadable), unreadable);
}

void require_writable(const Output &output) {
  if (fs::is_directory(output.path))
    throw Failure(fmt::format("cannot write '{}': it is a folder", output.path));
  if (output.option == "output-dir") // That makes its folders.
    return;
  if (const auto error =
          os::access_error(fs::absolute(output.path).parent_path(), os::Access::Write))
    throw Failure(fmt::format("cannot write '{}': {}", output.path, error.message()));
}

void require_replaceable(const Output &output, const Inputs &inputs,
                         const std::set<std::string> &read, const Invocation &invocation) {
  const std::string identity = identity_of(output.path);
  const bool has_rules_in_use = std::ranges::any_of(
      inputs.suppressions, [&](const std::string &path) { return identity_of(path) == identity; });
  const bool only_adds = output.option == "write-suppressions";
  if (read.contains(identity) || (has_rules_in_use && !only_adds))
    throw Failure(fmt::format("--{}: will not write over '{}', which is an input", output.option,
                              output.path));
  if (has_rules_in_use || fs::is_empty(output.path))
    return;
  const std::string sample = sample_of(output.path);
  if (!output.is_earlier(sample))
    throw Failure(fmt::format("--{}: will not write over '{}', which is not {}; give the output a "
                              "name of its own, or delete that file first",
                              output.option, output.path, output.what));
  if (!has(sample, merged_field))
    refuse_first_match(output, invocation);
}

} // namespace

void check_outputs(const Invocation &invocation, std::span<const std::string> instrumented) {
  std::set<std::string> taken;
  std::vector<Output> existing;
  for (Output &output : outputs_of(invocation, instrumented)) {
    if (output.option == "dump" && is_stream(output.path))
      continue;
    if (!taken.insert(is_stream(output.path) ? output.path : identity_of(output.path)).second)
      throw Failure(
          fmt::format("--{}: another report goes to '{}' already", output.option, output.path));
    if (is_stream(output.path))
      continue;
    require_writable(output);
    if (fs::exists(output.path))
      existing.push_back(std::move(output));
  }
  if (existing.empty())
    return;
  const Inputs inputs = inputs_of(invocation, instrumented);
  std::set<std::string> read;
  for (const std::string &path : inputs.files)
    read.insert(identity_of(path));
  for (const Output &output : existing)
    require_replaceable(output, inputs, read, invocation);
}

std::string marked_as_merged(std::string json, std::size_t reports) {
  return json.insert(json.find('{') + 1, fmt::format("\n  {}: {},", merged_field, reports));
}

} // namespace kcheck
