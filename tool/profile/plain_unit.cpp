#include "tool/profile/plain_unit.h"

#include "runtime/common/support/strings.h"
#include "tool/instrument/flatten.h"

#include <fmt/core.h>

#include <filesystem>

namespace kcheck {

std::optional<SourceUnit> plain_unit(const SourceUnit &unit) try {
  const Flattened flattened = flatten(unit);
  SourceUnit plain{{unit.source.name, "#define __KCHECK__ 1\n"}};
  std::vector<std::string> options = unit.options;
  options.insert(options.begin(),
                 "-I" + std::filesystem::absolute(unit.source.name).parent_path().native());
  for (const std::string &option : options) {
    const std::size_t equals = option.find('=');
    if (option.starts_with("-D"))
      plain.source.text +=
          fmt::format("#define {} {}\n", option.substr(0, equals).substr(2),
                      equals == std::string::npos ? "1" : option.substr(equals + 1));
    else if (option.starts_with("-U"))
      plain.source.text += fmt::format("#undef {}\n", option.substr(2));
    else if ((option.starts_with("-cl-") || (option.starts_with("-I") && flattened.undecided)) &&
             option.find_first_of(white_space) == std::string::npos)
      plain.options.push_back(option);
  }
  plain.source.text += flattened.text;
  return plain;
} catch (const std::runtime_error &) {
  return std::nullopt;
}

} // namespace kcheck
