#include "tool/cli/configuration.h"

#include "runtime/common/os/process.h"
#include "runtime/common/os/text.h"
#include "runtime/common/support/files.h"
#include "runtime/common/support/source_text.h"
#include "runtime/common/support/strings.h"
#include "runtime/opencl/rewriting/build_options.h"
#include "tool/cli/arguments.h"
#include "tool/failure.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace kcheck {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

// None of them writes a file, as a configuration may come with someone else's code.
constexpr auto configurable = std::to_array<std::string_view>(
    {"build-options", "checks", "device", "exclude-kernel", "kernel", "launch", "loop-cap",
     "print-buffer", "source-dir", "strict", "suppressions", "timeout"});

struct Section {
  Texts globs; // None at the top level.
  std::optional<bool> skips;
  std::map<const CommandOption *, Texts> values;
};

// As one word for split_build_options().
std::string escaped(std::string_view option) {
  std::string word;
  for (const char letter : option)
    word += letter == ' ' || letter == '"' ? std::string{'\\', letter} : std::string(1, letter);
  return word;
}

class Reader {
public:
  explicit Reader(const fs::path &path)
      : path_(path.lexically_proximate(fs::current_path())),
        text_(without_byte_order_mark(read_up_to(1, path_, "a configuration"))) {}

  [[nodiscard]] std::vector<Section> read() const {
    try {
      const YAML::Node top = YAML::Load(text_);
      if (top.IsNull())
        return {};
      std::vector<Section> sections{read_section(top, true)};
      const YAML::Node paths = top["paths"];
      if (paths && !paths.IsSequence() && !paths.IsNull())
        fail("'paths' takes a list, each entry of which has a 'match'", paths.Mark());
      for (const YAML::Node &entry : paths)
        sections.push_back(read_section(entry, false));
      return sections;
    } catch (const YAML::Exception &error) {
      fail("this is not valid YAML: " + error.msg, error.mark);
    }
  }

private:
  [[noreturn]] void fail(const std::string &message, const YAML::Mark &mark) const {
    const std::vector<std::string_view> lines = lines_of(text_);
    const auto line = static_cast<unsigned>(mark.line);
    throw Failure(message, {path_, line + 1, static_cast<unsigned>(mark.column + 1), 1,
                            line < lines.size() ? std::string(lines[line]) : ""});
  }

  [[nodiscard]] Texts read_texts(const YAML::Node &key, const YAML::Node &value) const {
    Texts texts;
    if (value.IsScalar())
      texts.push_back(value.Scalar());
    else if (value.IsSequence())
      for (const YAML::Node &item : value)
        texts.push_back(item.Scalar());
    if (texts.empty() || std::ranges::count(texts, "") != 0)
      fail(fmt::format("'{}' takes a value, or a list of values", key.Scalar()), key.Mark());
    return texts;
  }

  [[nodiscard]] bool read_flag(const YAML::Node &key, const YAML::Node &value) const {
    bool flag = false;
    if (!YAML::convert<bool>::decode(value, flag))
      fail(fmt::format("'{}' takes true or false", key.Scalar()), key.Mark());
    return flag;
  }

  [[nodiscard]] std::string beside(const std::string &path) const {
    return (path_.parent_path() / path).lexically_normal();
  }

  // As the option's variable would have them, with paths that hold from the current folder.
  [[nodiscard]] Texts read_values(const CommandOption &option, const YAML::Node &key,
                                  const YAML::Node &value) const {
    if (*option.value_name == 0)
      return {read_flag(key, value) ? "1" : "0"};
    Texts texts = read_texts(key, value);
    if (key.Scalar() == "build-options") {
      texts = split_build_options(fmt::to_string(fmt::join(texts, " ")));
      for (std::string &text : texts) {
        if (!text.starts_with('-'))
          fail(fmt::format("'{}' is no build option, such as -DTILE=16", text), key.Mark());
        text = escaped(text.starts_with("-I") ? "-I" + beside(text.substr(2)) : text);
      }
    } else if (key.Scalar() == "suppressions" || key.Scalar() == "source-dir") {
      for (std::string &text : texts)
        text = fs::absolute(beside(text));
    } else if (key.Scalar() != "launch") {
      texts = {fmt::to_string(fmt::join(texts, ","))};
    }
    return texts;
  }

  void try_values(const CommandOption &option, const Texts &texts, const YAML::Node &key) const {
    try {
      Invocation scratch;
      for (const std::string &text : texts)
        if (option.setting != nullptr)
          option.setting->parse(scratch.settings, text);
        else
          option.parse(scratch, text);
    } catch (const SettingError &error) {
      fail(fmt::format("{}: {}", option.name, error.what()), key.Mark());
    }
  }

  [[nodiscard]] Section read_section(const YAML::Node &node, bool is_top) const {
    if (!node.IsMap())
      fail("expected options, each as in 'checks: bounds,races'", node.Mark());
    Section section;
    std::set<std::string> seen;
    for (const auto &entry : node) {
      const YAML::Node key = entry.first;
      const std::string &name = key.Scalar();
      if (!seen.insert(name).second)
        fail(fmt::format("'{}' is given twice", name), key.Mark());
      if (name == "match" && !is_top) {
        section.globs = read_texts(key, entry.second);
      } else if (name == "skip") {
        section.skips = read_flag(key, entry.second);
      } else if (std::ranges::count(configurable, name) != 0) {
        const CommandOption &option =
            *std::ranges::find(command_options(), std::string_view(name), &CommandOption::name);
        try_values(option, section.values[&option] = read_values(option, key, entry.second), key);
      } else if (name != "paths" || !is_top) {
        fail(fmt::format("there is no key '{}' here; there are {}, skip, {}", name,
                         is_top ? "paths" : "match", fmt::join(configurable, ", ")),
             key.Mark());
      }
    }
    if (!is_top && section.globs.empty())
      fail("this entry of 'paths' lacks 'match'", node.Mark());
    return section;
  }

  fs::path path_;
  std::string text_;
};

const std::vector<Section> &sections_in(const fs::path &path) {
  static std::map<fs::path, std::vector<Section>> known;
  if (!known.contains(path))
    known.emplace(path, Reader(path).read());
  return known.at(path);
}

// Empty where there is none.
fs::path find_configuration(const Invocation &invocation, fs::path folder) {
  if (invocation.config == "none")
    return {};
  if (!invocation.config.empty())
    return fs::absolute(invocation.config).lexically_normal();
  for (std::error_code unreadable;; folder = folder.parent_path()) {
    for (const char *name : {".kcheck.yaml", ".kcheck.yml"})
      if (fs::exists(folder / name, unreadable))
        return folder / name;
    if (!folder.has_relative_path())
      return {};
  }
}

// A glob that matches a folder matches all below it.
bool applies(const Section &section, const std::string &below) {
  const auto matches = [&](std::string glob) {
    glob.erase(0, glob.starts_with("./") ? 2 : 0);
    glob.resize(glob.size() - (glob.ends_with('/') ? 1 : 0));
    return os::glob_matches_path(glob, below) || os::glob_matches_path(glob, '/' + below);
  };
  return section.globs.empty() || (!below.empty() && std::ranges::any_of(section.globs, matches));
}

Section join_sections(const std::vector<Section> &sections, const std::string &below) {
  Section joined;
  for (const Section &section : sections) {
    if (!applies(section, below))
      continue;
    joined.skips = section.skips ? section.skips : joined.skips;
    for (const auto &[option, texts] : section.values) {
      Texts &kept = joined.values[option];
      const std::string_view name = option->name;
      if (name != "build-options" && name != "suppressions")
        kept.clear();
      kept.insert(kept.end(), texts.begin(), texts.end());
    }
  }
  return joined;
}

} // namespace

Configured::Configured(const Invocation &given, const std::string &path) : invocation_(given) {
  const fs::path file = path.empty() ? fs::path() : fs::absolute(path).lexically_normal();
  path_ = find_configuration(given, path.empty() ? fs::current_path() : file.parent_path());
  if (path_.empty())
    return;
  const Section section =
      join_sections(sections_in(path_), file.lexically_relative(path_.parent_path()));
  skips_ = section.skips.value_or(false);
  for (const auto &[option, texts] : section.values) {
    const char *set = std::getenv(option->variable);
    if (!option->applies_to(given) || (set != nullptr && *set != 0))
      continue;
    variables_.push_back(option->variable);
    const char *separator = option->setting != nullptr ? ":" : "\n";
    os::set_variable(option->variable, fmt::to_string(fmt::join(texts, separator)));
  }
  invocation_ = parse_arguments(given.words);
}

Configured::~Configured() { std::ranges::for_each(variables_, os::unset_variable); }

} // namespace kcheck
