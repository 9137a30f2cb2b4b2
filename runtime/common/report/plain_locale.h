#pragma once

#include <clocale>

namespace kcheck {

// While it lives, this thread reads UTF-8 and writes numbers as C does, whatever locale the
// application has chosen.
class PlainLocale {
public:
  PlainLocale() {
    static const locale_t plain = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(plain);
  }
  PlainLocale(const PlainLocale &) = delete;
  PlainLocale &operator=(const PlainLocale &) = delete;
  ~PlainLocale() { uselocale(previous_); }

private:
  locale_t previous_;
};

} // namespace kcheck
