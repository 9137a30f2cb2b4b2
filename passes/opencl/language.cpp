#include "passes/opencl/language.h"

#include "passes/unsupported.h"

#include <fmt/format.h>

#include <algorithm>

namespace kcheck::passes {
namespace {

// Variadic, so that it loses to any function of that name that the source declares.
constexpr const char *assert_declaration = R"(
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
void __attribute__((overloadable)) assert(...);
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable
)";

// Keeps the options that change how a source reads, with `-D X` joined into `-DX`.
std::vector<std::string> reading_options(const std::vector<std::string> &options) {
  std::vector<std::string> kept;
  for (auto option = options.begin(); option != options.end(); ++option) {
    if (option->starts_with("-D") || option->starts_with("-U") || option->starts_with("-I")) {
      kept.push_back(*option);
      if (option->size() == 2 && std::next(option) != options.end())
        kept.back() += *++option;
    } else if (option->starts_with("-cl-std=CLC++") || option->starts_with("-cl-std=clc++")) {
      throw Unsupported("it is C++ for OpenCL, and kcheck reads only OpenCL C");
    } else if (option->starts_with("-cl-std=") || *option == "-cl-single-precision-constant" ||
               *option == "-cl-fast-relaxed-math") {
      kept.push_back(*option);
    }
  }
  return kept;
}

bool is_set_by(const std::vector<std::string> &options, const std::string &name) {
  return std::ranges::any_of(options, [&](std::string_view option) {
    return (option.starts_with("-D") || option.starts_with("-U")) &&
           option.substr(2, option.find_first_of("=(") - 2) == name;
  });
}

std::string directives_for(const DeviceMacro &macro) {
  if (!macro.defined)
    return fmt::format("#undef {}\n", macro.name);
  if (macro.value)
    return fmt::format("#undef {0}\n#define {0} {1}\n", macro.name, *macro.value);
  return fmt::format("#ifndef {0}\n#define {0} {0}\n#endif\n", macro.name);
}

} // namespace

Language opencl_language(const RewriteRequest &request, const SourceUnit &unit, Builtins builtins) {
  const std::vector<std::string> options = reading_options(unit.options);
  Language language;
  std::int64_t version = 120;
  std::string extensions = "-cl-ext=-all,+__cl_clang_variadic_functions";
  for (const DeviceMacro &macro : request.device_macros) {
    if (macro.name == "__OPENCL_C_VERSION__")
      version = macro.value.value_or(version);
    if (macro.defined && (macro.name.starts_with("cl_") || macro.name.starts_with("__opencl_c_")))
      extensions += ",+" + macro.name;
    language.lacks_generic_space |= macro.defined && macro.name == "__KCHECK_NO_GENERIC_SPACE__";
    if (!is_set_by(options, macro.name))
      language.prelude += directives_for(macro);
  }
  if (request.device_macros.empty())
    language.prelude += "#define __OPENCL_VERSION__ __OPENCL_C_VERSION__\n";
  if (language.lacks_generic_space) // Clang then declares built-ins for each of the other spaces.
    language.prelude += "#define __opencl_c_named_address_space_builtins 1\n";
  language.prelude += assert_declaration;

  language.arguments = {"-triple",
                        request.address_bits == 32 ? "spir" : "spir64",
                        "-xcl",
                        fmt::format("-cl-std=CL{}.{}", version / 100, version / 10 % 10),
                        "-finclude-default-header",
                        "-internal-isystem",
                        KCHECK_CLANG_HEADERS,
                        "-D__KCHECK__=1"};
  if (builtins == Builtins::Standard)
    language.arguments.emplace_back("-fdeclare-opencl-builtins");
  if (!request.device_macros.empty())
    language.arguments.push_back(extensions);
  language.arguments.insert(language.arguments.end(), options.begin(), options.end());
  language.arguments.emplace_back("-I."); // As drivers do.
  return language;
}

} // namespace kcheck::passes
