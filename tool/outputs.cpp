#include "tool/outputs.h"

#include "runtime/instrumented/instrumented.h"
#include "runtime/support/files.h"
#include "runtime/support/source_text.h"
#include "runtime/support/strings.h"
#include "runtime/suppress/rules.h"
#include "runtime/trace/recording.h"
#include "tool/failure.h"
#include "tool/files.h"
#include "tool/inputs.h"
#include "tool/instrument/instrument.h"
#include "tool/launch/file_names.h"
#include "tool/launch/npy.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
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

bool is_sarif(Text text) { return text.starts_with('{') && has(text, "sarif-schema"); }
bool is_junit(Text text) { return text.starts_with('<') && has(text, "<testsuite"); }
bool is_page(Text text) { return text.starts_with('<') && has(text, "<title>kcheck"); }
bool is_lcov(Text text) { return text.starts_with("TN:") || text.starts_with("SF:"); }
bool is_timeline(Text text) { return text.starts_with('{') && has(text, "\"traceEvents\""); }

// A run that was killed has left no closing line.
bool is_log(Text text) {
  const Text first = text.substr(0, text.find('\n'));
  const Text last = trim(text).substr(trim(text).rfind('\n') + 1);
  return first.starts_with("kcheck: ") || last.starts_with("kcheck: ") ||
         first.starts_with('\033') || has(first, ": error: ") || has(first, ": warning: ") ||
         has(first, ": note: ");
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

std::string without_digits(std::string name) {
  std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return name;
}

// In `kcheck report --json r.*.json`, the glob's first match has taken the place of the output's
// name, and is of the output's own kind. Only its name and its place in the command can tell.
bool belongs_with_operands(const std::string &path, const Invocation &invocation) {
  const std::vector<std::string> &shards = invocation.operands;
  if (invocation.form() == Command::Run || shards.empty() ||
      fs::path(path).extension() != fs::path(shards[0]).extension())
    return false;
  if (without_digits(path) == without_digits(shards[0]))
    return true;
  const std::array<Text, 2> glob{path, shards[0]};
  if (std::ranges::search(invocation.words, glob).empty() ||
      strcasecmp(path.c_str(), shards[0].c_str()) > 0)
    return false;
  // A glob's first match starts as all the others do, up to a character that ends a word.
  Text common = shards[0];
  for (const std::string &shard : shards)
    common = common.substr(0, std::ranges::mismatch(common, shard).in1 - common.begin());
  return shards.size() == 1 || path.starts_with(common.substr(0, common.find_last_of("./-_") + 1));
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
  outputs.push_back({"depfile", invocation.depfile, "a depfile", [&invocation, path](Text text) {
                       return has(text.substr(0, text.find('\n')), ": ") && !has(text, "\n\t") &&
                              (has_extension(invocation.depfile, {".d"}) ||
                               text.starts_with(for_make(path) + ": "));
                     }});
}

std::vector<Output> outputs_of(const Invocation &invocation,
                               std::span<const std::string> instrumented) {
  const auto is_own_report = [&](Text text) {
    return is_json_report(text) &&
           (has(text, merged_field) || !belongs_with_operands(invocation.json, invocation));
  };
  const auto is_own_recording = [&](Text text) {
    return is_recording(text) && !belongs_with_operands(invocation.saved_recording, invocation);
  };
  const auto is_rules = [&](Text text) { return has_rules(invocation.new_suppressions, text); };
  std::vector<Output> outputs{
      {"json", invocation.json,
       invocation.command == Command::Report ? "a merged report" : "a JSON report", is_own_report},
      {"sarif", invocation.sarif, "a SARIF report", is_sarif},
      {"junit", invocation.junit, "a JUnit report", is_junit},
      {"html", invocation.html, "a page of kcheck", is_page},
      {"lcov", invocation.lcov, "a coverage file", is_lcov},
      {"timeline", invocation.timeline, "a timeline", is_timeline},
      {"log-file", invocation.settings.log_file, "a log of kcheck", is_log},
      {"save", invocation.saved_recording, "a recording that can be made again", is_own_recording},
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

// Only outputs have these names, so such a file is an earlier one whatever has become of it.
bool is_named_like(const Output &output) {
  return (output.option == "sarif" && has_extension(output.path, {".sarif"})) ||
         (output.option == "lcov" && has_extension(output.path, {".info", ".lcov"})) ||
         (output.option == "log-file" && has_extension(output.path, {".log"})) ||
         (output.option == "write-suppressions" && has_extension(output.path, {".supp"}));
}

// Equal for all the names and links of one file, and for those of one that is yet to be made.
std::string identity_of(const std::string &path) {
  if (struct stat file{}; stat(path.c_str(), &file) == 0)
    return fmt::format("{} {}", file.st_dev, file.st_ino);
  std::error_code unreadable;
  return fs::weakly_canonical(fs::absolute(path, unreadable), unreadable);
}

void require_writable(const Output &output) {
  if (fs::is_directory(output.path))
    throw Failure(fmt::format("cannot write '{}': it is a folder", output.path));
  if (output.option != "output-dir" && // That makes its folders.
      access(fs::absolute(output.path).parent_path().c_str(), W_OK) != 0)
    throw Failure(fmt::format("cannot write '{}': {}", output.path, std::strerror(errno)));
}

void require_dispensable(const Output &output, const Inputs &inputs,
                         const std::set<std::string> &read) {
  const std::string identity = identity_of(output.path);
  const bool has_rules_in_use = std::ranges::any_of(
      inputs.suppressions, [&](const std::string &path) { return identity_of(path) == identity; });
  const bool only_adds = output.option == "write-suppressions";
  if (read.contains(identity) || (has_rules_in_use && !only_adds))
    throw Failure(fmt::format("--{}: will not write over '{}', which is an input", output.option,
                              output.path));
  if (!has_rules_in_use && !fs::is_empty(output.path) && !is_named_like(output) &&
      !output.is_earlier(sample_of(output.path)))
    throw Failure(fmt::format("--{}: will not write over '{}', which is not {}; give the output a "
                              "name of its own, or delete that file first",
                              output.option, output.path, output.what));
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
    require_dispensable(output, inputs, read);
}

std::string marked_as_merged(std::string json, std::size_t reports) {
  return json.insert(json.find('{') + 1, fmt::format("\n  {}: {},", merged_field, reports));
}

} // namespace kcheck
