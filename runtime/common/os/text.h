// What the C library does with text, beyond standard C++.
#pragma once

#include <string>

namespace kcheck::os {

// While it lives, this thread reads UTF-8 and writes numbers as C does, whatever locale the
// application has chosen.
class PlainLocale {
public:
  PlainLocale();
  PlainLocale(const PlainLocale &) = delete;
  ~PlainLocale();

private:
  void *previous_;
};

// The columns that a character takes on a terminal, or -1 if it cannot be printed. Call it under
// a PlainLocale.
int display_width(wchar_t code);

// As a shell matches, except that `*` matches `/` too.
bool glob_matches(const std::string &glob, const std::string &text);
// Whether the glob matches the path or a folder that leads to it.
bool glob_matches_path(const std::string &glob, const std::string &path);

} // namespace kcheck::os
