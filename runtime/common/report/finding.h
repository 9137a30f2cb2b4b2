// Findings as data: what the runtime produces, and what every output format starts from.
#pragma once

#include "runtime/common/checks.h"

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace kcheck {

// Carries its source line, so that a report can be shown without the sources.
struct Location {
  std::string file;
  unsigned line = 0;
  unsigned column = 0; // In bytes, from 1.
  unsigned length = 1;
  std::string source_line;
};

struct Note {
  std::string message;
  Location at; // No file for a note without a place.
};

using WorkItem = std::array<std::uint64_t, 3>;
using Fact = std::variant<std::int64_t, std::string, WorkItem>;

struct Finding {
  std::string kind; // A FindingKind's name, unless a later release wrote the report.
  Severity severity = Severity::Error;
  std::string kernel;
  std::string message;
  std::uint64_t count = 1;
  std::vector<Location> locations;   // The fault first; for a race, both accesses.
  std::vector<Note> notes;           // In reading order. A race's other access is one of them.
  std::map<std::string, Fact> facts; // The kind's own fields in the JSON report.
  std::string cause;                 // Findings with the same cause are one finding.
  // Whether other sizes or arguments might make it go away, which matters for a guessed launch.
  bool depends_on_launch = true;
  std::uint64_t launch = 0; // The first that showed it, counted from 1 in its process.
  std::vector<std::string> host_stack;

  // The first location, or one without a file if there is none.
  [[nodiscard]] Location place() const { return locations.empty() ? Location{} : locations[0]; }
  [[nodiscard]] bool is(const FindingKind &other) const { return kind == other.name; }
  // Whether kcheck ended the launch because of it. A loop found without a launch has no cap.
  [[nodiscard]] bool is_cut() const {
    return is(kinds::timeout) || (is(kinds::loop_cap) && facts.contains("cap"));
  }
};

// Something that ran without a check that was asked for.
struct Unchecked {
  enum class Scope : std::uint8_t { Launch, Site };
  // Of a launch. Whole and Binary ran with no check at all, the latter from a program's binary.
  enum class Extent : std::uint8_t { Part, Whole, Binary };
  Scope scope = Scope::Launch;
  std::string kernel;
  std::string reason;
  Location at;
  std::uint64_t count = 1;
  // A further reason for a launch that another entry has counted already.
  bool launch_is_counted = false;
  Extent extent = Extent::Part;
};

} // namespace kcheck
