// The manual page, which the build writes from the same table as --help.
#include "runtime/common/support/installation.h"
#include "runtime/common/support/source_text.h"
#include "tool/cli/arguments.h"

#include <fmt/format.h>

namespace kcheck {
namespace {

constexpr std::string_view start = R"(.SH NAME
kcheck \- find overflows, races and endless loops in OpenCL kernels, on a real device
)";

constexpr std::string_view end = R"(.SH FILES
.TP
.I .kcheck.yaml
Options for the files below its folder.
.TP
.I ~/.cache/kcheck
The cache. It can be deleted at any time.
.SH SEE ALSO
The whole manual is in
.I share/doc/kcheck
under the prefix that kcheck is installed in.
)";

std::string roff(std::string_view line) {
  std::string text = "\\&";
  for (const char letter : line)
    text += letter == '-'    ? "\\-"
            : letter == '\\' ? "\\e"
            : letter == '\'' ? "\\(aq"
                             : std::string(1, letter);
  return text + '\n';
}

// A usage is lines to keep as they are, a blank line, and prose with indented examples.
std::string section_for(const CommandText &command) {
  std::string text = fmt::format(".SS {}\n", command.name);
  bool is_synopsis = true;
  for (const std::string_view line : lines_of(command.usage)) {
    is_synopsis &= !line.empty();
    text += line.empty()                            ? ".PP\n"
            : is_synopsis || line.starts_with("  ") ? ".nf\n" + roff(line) + ".fi\n"
                                                    : roff(line);
  }
  return text;
}

std::string entry_for(const CommandOption &option) {
  std::vector<const char *> takers;
  for (const CommandText &taker : all_commands())
    if (option.applies_to(taker.command))
      takers.push_back(taker.name);
  return ".TP\n.B " + roff(fmt::format("--{} {}", option.name, option.value_name)) +
         roff(fmt::format("{}.", option.help)) + ".br\n" +
         roff(fmt::format("For {}. Variable: {}.", fmt::join(takers, ", "), option.variable));
}

} // namespace

std::string manual_page() {
  std::string text =
      fmt::format(".TH KCHECK 1 \"\" \"kcheck {}\"\n{}.SH DESCRIPTION\n", version(), start);
  for (const CommandText &command : all_commands())
    text += section_for(command);
  text += ".SH OPTIONS\n.TP\n.B " + roff("-D, -U, -I, -cl-*") + roff("As for clBuildProgram.");
  for (const CommandOption &option : command_options())
    text += entry_for(option);
  return text.append(end);
}

} // namespace kcheck
