#include "runtime/common/suppress/rules.h"

#include "runtime/common/checks.h"
#include "runtime/common/os/text.h"
#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"

#include <fmt/format.h>

#include <algorithm>

#include <iomanip>
#include <set>
#include <sstream>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view heading = R"(# Findings that kcheck does not report, one rule to a line:
# KIND [kernel=GLOB] [file=GLOB] [code="SOURCE LINE"]
format 1
)";
constexpr std::size_t most_mebibytes = 16;
constexpr std::size_t longest_code = 400;

// So that a rule holds wherever the command is run from, and in another checkout.
bool ends_in(const std::string &file, const std::string &glob) {
  std::error_code no_folder;
  const std::string path = fs::absolute(file, no_folder).lexically_normal();
  for (std::size_t at = path.find('/'); at != std::string::npos; at = path.find('/', at + 1))
    if (os::glob_matches(glob, &path[at + 1]))
      return true;
  return os::glob_matches(glob, path) || os::glob_matches(glob, file);
}

// In ASCII, as a saved report need not keep other bytes.
std::string code_of(std::string_view line) {
  std::string code = without_comments(line);
  std::erase_if(code, [](unsigned char letter) { return letter > '~'; });
  return fmt::to_string(fmt::join(split(code, white_space), " ")).substr(0, longest_code);
}

// The result is the problem, if there is one.
std::string read_fields(std::istream &words, Rule &rule) {
  for (std::string key; words >> std::ws && words.peek() != EOF && words.peek() != '#';) {
    std::getline(words, key, '=');
    std::optional<std::string> *field = key == "kernel" ? &rule.kernel
                                        : key == "file" ? &rule.file
                                        : key == "code" ? &rule.code
                                                        : nullptr;
    if (field == nullptr)
      return fmt::format("'{}' is none of kernel=, file= and code=", trim(key));
    if (field->has_value())
      return fmt::format("{}= is given twice", key);
    if (!(words >> std::quoted(field->emplace())))
      return fmt::format("{}= lacks a value, or its closing quote", key);
  }
  if (rule.code)
    rule.code = code_of(*rule.code);
  return {};
}

std::string literal_glob(std::string_view text) {
  std::string glob;
  for (const char letter : text)
    if (letter == '\n' || letter == '\r')
      glob += '?';
    else if (std::string_view("*?[\\").find(letter) != std::string_view::npos)
      glob += {'\\', letter};
    else
      glob += letter;
  return glob;
}

std::string glob_for(const std::string &file, const fs::path &folder) {
  if (is_numbered_program(file))
    return "<program *>";
  std::error_code unreadable;
  if (!fs::exists(file, unreadable)) // As #line may give it.
    return literal_glob(file);
  const fs::path below = fs::absolute(file).lexically_normal().lexically_relative(folder);
  return literal_glob((*below.begin() == ".." ? below.filename() : below).native());
}

std::string rule_for(const Finding &finding, const Location &at, const fs::path &folder) {
  std::ostringstream line;
  const auto add = [&](const char *key, const std::string &value) {
    if (value.find_first_of(" \t\"") != std::string::npos)
      line << ' ' << key << '=' << std::quoted(value);
    else if (!value.empty())
      line << ' ' << key << '=' << value;
  };
  line << finding.kind;
  add("kernel", literal_glob(finding.kernel));
  add("file", glob_for(at.file, folder));
  add("code", code_of(at.source_line));
  return line.str();
}

} // namespace

bool Rule::matches(const Finding &finding) const {
  const auto is_at = [&](const Location &at) {
    return (!code || *code == code_of(at.source_line)) && (!file || ends_in(at.file, *file));
  };
  return line.problem.empty() && (kind == "*" || kind == finding.kind) &&
         (!kernel || os::glob_matches(*kernel, finding.kernel)) &&
         ((!file && !code) || std::ranges::any_of(finding.locations, is_at));
}

std::vector<Rule> read_rules(const fs::path &path) {
  const std::string text = read_up_to(most_mebibytes, path, "a suppression file");
  if (text.find('\0') != std::string::npos)
    throw std::runtime_error(fmt::format("'{}' is not a suppression file in UTF-8", path.native()));
  std::vector<Rule> rules;
  unsigned number = 0;
  for (const std::string_view line : lines_of(without_byte_order_mark(text))) {
    ++number;
    Rule rule{.line = {{path, number, 1, static_cast<unsigned>(line.size()), std::string(line)}}};
    std::istringstream words(rule.line.at.source_line);
    if (!(words >> rule.kind) || rule.kind.starts_with('#'))
      continue;
    if (std::string format; rule.kind == "format" && words >> format) {
      if (format != "1")
        throw std::runtime_error(fmt::format(
            "'{}' is in format {}, and this kcheck reads only format 1", path.native(), format));
      continue;
    }
    rule.line.problem = rule.kind == "*" ? "" : problem_with_kind(rule.kind);
    if (rule.line.problem.empty())
      rule.line.problem = read_fields(words, rule);
    rules.push_back(std::move(rule));
  }
  return rules;
}

std::string with_rules_for(std::span<const Finding> findings, const fs::path &path) {
  const bool exists = fs::is_regular_file(path) && !fs::is_empty(path);
  const std::vector<Rule> rules = exists ? read_rules(path) : std::vector<Rule>();
  const fs::path folder = fs::absolute(path).lexically_normal().parent_path();
  std::set<std::string> lines;
  for (const Finding &finding : findings) {
    if (finding.is_cut() ||
        std::ranges::any_of(rules, [&](const Rule &rule) { return rule.matches(finding); }))
      continue;
    // Either side of a race, since another schedule may pair it with a third access.
    for (const Location &at : finding.locations)
      lines.insert(rule_for(finding, at, folder));
    if (finding.locations.empty())
      lines.insert(rule_for(finding, {}, folder));
  }
  std::string text = exists ? read_file(path) : std::string(heading);
  const char *ending = text.find("\r\n") != std::string::npos ? "\r\n" : "\n";
  if (!text.ends_with('\n'))
    text += ending;
  for (const std::string &line : lines)
    text += line + ending;
  return text;
}

std::string problem_with_kind(std::string_view name) {
  if (find_kind(name) != nullptr)
    return {};
  std::array<std::string_view, all_kinds.size()> names;
  std::ranges::transform(all_kinds, names.begin(), &FindingKind::name);
  return fmt::format("there is no kind '{}'; the kinds are {}", name, fmt::join(names, ", "));
}

bool is_looked_for(std::string_view kind, const Checks &checks) {
  const FindingKind *found = find_kind(kind);
  return found == nullptr || found->check == nullptr || checks.*found->check;
}

ChecksLeftOut checks_left_out(const Checks &checks) {
  ChecksLeftOut left_out;
  for (const CheckName &check : check_names)
    if (!(checks.*check.is_on))
      left_out.names.emplace_back(check.name);
  return left_out;
}

} // namespace kcheck
