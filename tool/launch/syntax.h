// The grammar of a launch line, which needs no kernel:
//
//   line     NAME { NAME "=" value { "," value } } [ "//" comment ]
//   value    primary [ ":" primary ]
//   primary  WORD | WORD "(" items ")" | "[" WORD "]" | "{" items "}" | "@" PATH | "&" NAME
//   items    [ [ "." ] NAME "=" ] value, separated by commas
#pragma once

#include "runtime/common/report/finding.h"

#include <memory>
#include <stdexcept>

namespace kcheck {

// Bytes of the source line, from 0.
struct Span {
  unsigned offset = 0;
  unsigned length = 1;
};

struct Word {
  std::string text;
  Span span;
};

struct Value {
  enum class Kind : std::uint8_t { Word, Call, Count, List, File, Reference };
  Kind kind = Kind::Word;
  std::string text; // The word, the function, the count, the path or the name.
  Span span;
  Word field;                      // Of an item that names one.
  std::vector<Value> items;        // Of a call or a list.
  std::shared_ptr<Value> contents; // What follows a colon.
};

struct Assignment {
  Word name;
  std::vector<Value> values;
};

struct LaunchLine {
  Location at;
  Word kernel;
  std::vector<Assignment> assignments;
};

// A mistake in a launch line, thrown by code that knows only the part at fault.
struct LineError : std::runtime_error {
  LineError(const std::string &message, Span span) : std::runtime_error(message), span(span) {}
  Span span;
};

Location locate(const Location &line, Span span);

// Reads the text that `at` underlines. Throws Failure.
LaunchLine parse_launch_line(const Location &at);

} // namespace kcheck
