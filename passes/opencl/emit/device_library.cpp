#include "passes/opencl/emit/device_library.h"

#include "runtime/device/records.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::passes {
namespace {

void print_file(const DeviceLibrary &library, const std::string &name,
                std::set<std::string> &printed, std::string &out) {
  static const std::map<std::string_view, llvm::StringRef> texts{
#include "device_files.inc"
  };
  if (!printed.insert(name).second)
    return;
  if (!texts.contains(name))
    throw std::logic_error(fmt::format("runtime/device has no file '{}'", name));
  std::string own = fmt::format("\n#line 1 \"kcheck/{}\"\n", name);
  llvm::StringRef previous;
  for (llvm::StringRef line : llvm::split(texts.at(name), '\n')) {
    const llvm::StringRef condition = std::exchange(previous, line);
    if (line.starts_with("#include \"runtime/") || !line.consume_front("#include \""))
      own += line;
    else if (!condition.starts_with("#if") ||
             library.macros.contains(condition.split(' ').second.str()))
      print_file(library, line.split('"').first.str(), printed, out);
    own += '\n';
  }
  out += own;
}

} // namespace

std::string DeviceLibrary::print() const {
  std::string text = kc_record_kinds_source;
  for (const auto &[macro, value] : macros)
    text += fmt::format("#define {} {}\n", macro, value);
  std::set<std::string> printed;
  print_file(*this, "core.cl", printed, text);
  for (const std::string &name : files)
    print_file(*this, name, printed, text);
  return text;
}

} // namespace kcheck::passes
