// Edits as values. A pass says what stands in place of a run of tokens, as text with holes for
// runs of the original; the printer nests them.
#pragma once

#include "passes/opencl/frontend/tokens.h"

#include <variant>

namespace kcheck::passes {

// A hole for an expression that has been moved: it leaves out the edit that stands in its old
// place.
struct Moved {
  TokenRange range;
};

class Code {
public:
  using Piece = std::variant<std::string, TokenRange, const clang::Stmt *, Moved>;

  Code() = default;
  // Strings, holes and other Code, in order. A hole is a range of tokens, or a node for its range.
  template <typename... Parts>
  explicit Code(const Parts &...parts) {
    (add(parts), ...);
  }

  template <typename... Parts>
  Code &append(const Parts &...parts) {
    (add(parts), ...);
    return *this;
  }

  [[nodiscard]] const std::vector<Piece> &pieces() const { return pieces_; }

private:
  void add(std::string_view text) { pieces_.emplace_back(std::string(text)); }
  void add(TokenRange hole) { pieces_.emplace_back(hole); }
  void add(const clang::Stmt &hole) { pieces_.emplace_back(&hole); }
  void add(Moved hole) { pieces_.emplace_back(hole); }
  void add(const Code &code) {
    pieces_.insert(pieces_.end(), code.pieces_.begin(), code.pieces_.end());
  }

  std::vector<Piece> pieces_;
};

// Where edits cover the same tokens, a later layer encloses an earlier one. Within a layer, the
// edit made later encloses.
enum class Layer : std::uint8_t {
  Name,    // Respells a token.
  Value,   // Computes the same value with checks.
  StandIn, // For a value that is computed earlier. See Moved.
  Capture, // Keeps a copy of the value, or of its provenance.
  Outside,
};

struct Edit {
  TokenRange range;
  Layer layer = Layer::Value;
  Code code;
};

struct Edits {
  explicit Edits(const Tokens &edited) : tokens(&edited) {}

  const Tokens *tokens;
  std::vector<Edit> replacements;
  Code before; // The whole unit.
  Code after;

  void replace(TokenRange range, Layer layer, Code code) {
    replacements.push_back({range, layer, std::move(code)});
  }
  void replace(const clang::Stmt &node, Layer layer, Code code) {
    replace(tokens->range_of(node), layer, std::move(code));
  }
  void insert_after(unsigned token, std::string_view text) {
    replace(TokenRange::at(token), Layer::Outside, Code(TokenRange::at(token), text));
  }
};

} // namespace kcheck::passes
