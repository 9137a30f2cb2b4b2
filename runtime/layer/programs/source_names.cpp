#include "runtime/layer/programs/source_names.h"

#include "runtime/layer/session.h"
#include "runtime/support/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

// Hosts read files in text mode, drop a byte-order mark, or trim or add a final newline.
std::string comparable(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  std::string plain(text.substr(0, text.find_last_not_of(white_space) + 1));
  std::erase(plain, '\r');
  return plain;
}

struct FilesBySize : std::set<std::pair<std::uintmax_t, fs::path>> {
  FilesBySize() {
    for (const fs::path &folder : session().settings.source_dirs) {
      std::error_code error;
      for (fs::recursive_directory_iterator file(
               folder, fs::directory_options::skip_permission_denied, error);
           !error && file != fs::recursive_directory_iterator(); file.increment(error))
        if (std::error_code gone; file->is_regular_file(gone))
          emplace(file->file_size(gone), file->path());
    }
  }
};

std::optional<std::string> file_with_text(std::string_view text) {
  const FilesBySize &files = immortal<FilesBySize>();
  if (files.empty())
    return std::nullopt;
  constexpr std::size_t trailing_space = 256;
  const std::string wanted = comparable(text);
  const std::size_t largest = wanted.size() + std::ranges::count(wanted, '\n') + trailing_space;
  for (auto file = files.lower_bound({wanted.size(), {}});
       file != files.end() && file->first <= largest; ++file)
    if (const auto found = try_read_file(file->second); found && comparable(*found) == wanted)
      return file->second;
  return std::nullopt;
}

void for_each_file_name(Manifest &manifest, const auto &visit) {
  for (SourceFile &source : manifest.sources)
    visit(source.name);
  for (Object &object : manifest.objects)
    visit(object.declared.file);
  for (Kernel &kernel : manifest.kernels)
    visit(kernel.declared.file);
  for (Parting &parting : manifest.partings) {
    visit(parting.at.file);
    visit(parting.condition_at.file);
  }
  for (Point &point : manifest.outline.points) {
    visit(point.place.at.file);
    for (MacroUse &macro : point.place.macros)
      visit(macro.definition.file);
  }
  for (WatchOutcome &watch : manifest.watches)
    visit(watch.problem);
  for (Function &function : manifest.functions)
    for (Site &site : function.sites) {
      visit(site.place.at.file);
      for (MacroUse &macro : site.place.macros)
        visit(macro.definition.file);
    }
}

void replace_all(std::string &text, const std::string &from, const std::string &to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

} // namespace

std::string name_source(std::string_view text, std::uint64_t number) {
  return file_with_text(text).value_or(fmt::format("<program {}>", number));
}

StandInNames::StandInNames(std::vector<SourceUnit> &units) {
  for (SourceUnit &unit : units)
    if (is_numbered_program(unit.source.name)) {
      const std::string stand_in = fmt::format("<source {}>", real_names_.size() + 1);
      real_names_.emplace_back(stand_in, std::exchange(unit.source.name, stand_in));
    }
}

void StandInNames::restore(std::string &text) const {
  for (const auto &[stand_in, real_name] : real_names_)
    replace_all(text, stand_in, real_name);
}

void StandInNames::restore(RewriteResult &result) const {
  restore(result.message);
  for_each_file_name(result.manifest, [this](std::string &name) { restore(name); });
}

} // namespace kcheck
