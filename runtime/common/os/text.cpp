#include "runtime/common/os/text.h"

#include <fnmatch.h>

#include <clocale>
#include <cwchar>

namespace kcheck::os {

PlainLocale::PlainLocale() {
  static const locale_t plain = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  previous_ = uselocale(plain);
}

PlainLocale::~PlainLocale() { uselocale(static_cast<locale_t>(previous_)); }

int display_width(wchar_t code) { return wcwidth(code); }

bool glob_matches(const std::string &glob, const std::string &text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool glob_matches_path(const std::string &glob, const std::string &path) {
  return fnmatch(glob.c_str(), path.c_str(), FNM_LEADING_DIR) == 0;
}

} // namespace kcheck::os
