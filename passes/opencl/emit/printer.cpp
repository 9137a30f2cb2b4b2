#include "passes/opencl/emit/printer.h"

#include <clang/Basic/CharInfo.h>

namespace kcheck::passes {
namespace {

// Text with lines, and with the spaces that keep its tokens apart.
class Writer {
public:
  void write(std::string_view text) {
    if (text.empty())
      return;
    if (would_fuse(text.front()))
      out_ += ' ';
    out_ += text;
    after_number_ = clang::isDigit(text.front());
    if (const std::size_t newline = text.rfind('\n'); newline != std::string_view::npos) {
      line_start_ = out_.size() - (text.size() - newline - 1);
      file_ = {};
    }
  }

  void space() {
    if (column() > 0 && out_.back() != ' ')
      out_ += ' ';
    after_number_ = false;
  }

  void directive(std::string_view text) {
    end_line();
    out_ += text;
    new_line();
  }

  // Moves on to the user's line. No #line goes inside parentheses, which may be a macro's.
  void go_to(const clang::PresumedLoc &place, bool in_parentheses) {
    const unsigned line = place.getLine();
    const bool in_step = file_ == place.getFilename();
    const bool too_long = column() > long_line && out_.back() == ';';
    if (in_step && line > line_ && (line - line_ <= longest_gap || in_parentheses)) {
      while (line_ < line)
        new_line();
    } else if (!in_parentheses && (!in_step || line != line_ || too_long)) {
      file_ = place.getFilename();
      std::string name;
      llvm::raw_string_ostream(name).write_escaped(file_);
      directive(in_step ? fmt::format("#line {}", line)
                        : fmt::format("#line {} \"{}\"", line, name));
      line_ = line;
    }
    if (column() == 0)
      out_.append(std::min(place.getColumn() - 1, deepest_indent), ' ');
  }

  std::string finish() {
    end_line();
    return std::move(out_);
  }

private:
  static constexpr unsigned long_line = 200;
  static constexpr unsigned longest_gap = 2;
  static constexpr unsigned deepest_indent = 40;

  [[nodiscard]] std::size_t column() const { return out_.size() - line_start_; }

  [[nodiscard]] bool would_fuse(char next) const {
    const auto is_word = [](char c) {
      return clang::isAsciiIdentifierContinue(c, true) || !clang::isASCII(c);
    };
    const auto is_operator = [](char c) { return llvm::StringRef("+-*/%&|^<>=!:.#").contains(c); };
    return column() > 0 && ((is_word(out_.back()) && is_word(next)) ||
                            ((is_operator(out_.back()) || after_number_) && is_operator(next)));
  }

  void new_line() {
    while (column() > 0 && out_.back() == ' ')
      out_.pop_back();
    out_ += '\n';
    line_start_ = out_.size();
    ++line_;
  }

  void end_line() {
    if (column() > 0)
      new_line();
  }

  std::string out_;
  std::size_t line_start_ = 0;
  llvm::StringRef file_; // Empty after generated lines.
  unsigned line_ = 0;
  bool after_number_ = false;
};

class Printer {
public:
  Printer(const Edits &edits, const clang::SourceManager &sources)
      : tokens_(*edits.tokens), sources_(sources) {
    for (const Edit &edit : llvm::reverse(edits.replacements))
      edits_at_[edit.range.begin].push_back(&edit);
    for (auto &[begin, outermost_first] : edits_at_)
      llvm::stable_sort(outermost_first, [](const Edit *a, const Edit *b) {
        return std::pair(a->range.end, a->layer) > std::pair(b->range.end, b->layer);
      });
  }

  void print(const Code &code) {
    for (const Code::Piece &piece : code.pieces()) {
      if (const auto *text = std::get_if<std::string>(&piece)) {
        writer_.write(*text);
        open_parentheses_ += llvm::count(*text, '(') - llvm::count(*text, ')');
      } else if (const auto *moved = std::get_if<Moved>(&piece)) {
        print(*moved);
      } else if (const auto *node = std::get_if<const clang::Stmt *>(&piece)) {
        print(tokens_.range_of(**node));
      } else {
        print(std::get<TokenRange>(piece));
      }
    }
  }

  void print_pragmas(const std::multimap<unsigned, std::string> &pragmas, unsigned before) {
    for (const auto &[index, text] : llvm::make_range(pragmas.equal_range(before)))
      writer_.directive(text);
  }

  std::string finish() { return writer_.finish(); }

private:
  void print(TokenRange range) {
    for (unsigned index = range.begin; index < range.end;) {
      const Edit *edit = outermost_edit(index, range.end);
      if (edit == nullptr)
        print_pragmas(tokens_.loop_hints, index);
      lead_up_to(tokens_[index], index == range.begin);
      if (edit != nullptr) {
        entered_.insert(edit);
        print(edit->code);
        entered_.erase(edit);
        index = edit->range.end;
      } else {
        print(tokens_[index]);
        print_pragmas(tokens_.pragmas, ++index);
      }
    }
  }

  void print(Moved hole) {
    llvm::SmallVector<const Edit *> passed;
    for (const Edit *edit : edits_at_.lookup(hole.range.begin))
      if (edit->range == hole.range && edit->layer >= Layer::StandIn &&
          entered_.insert(edit).second)
        passed.push_back(edit);
    print(hole.range);
    for (const Edit *edit : passed)
      entered_.erase(edit);
  }

  void print(const Token &token) {
    writer_.write(token.text);
    open_parentheses_ += static_cast<int>(token.kind == clang::tok::l_paren) -
                         static_cast<int>(token.kind == clang::tok::r_paren);
  }

  void lead_up_to(const Token &token, bool starts_hole) {
    if (token.text.empty())
      return;
    writer_.go_to(sources_.getPresumedLoc(token.location), open_parentheses_ > 0);
    if (token.follows_space && !starts_hole)
      writer_.space();
  }

  [[nodiscard]] const Edit *outermost_edit(unsigned begin, unsigned limit) const {
    const auto found = edits_at_.find(begin);
    if (found == edits_at_.end())
      return nullptr;
    for (const Edit *edit : found->second)
      if (edit->range.end <= limit && !entered_.contains(edit))
        return edit;
    return nullptr;
  }

  const Tokens &tokens_;
  const clang::SourceManager &sources_;
  llvm::DenseMap<unsigned, llvm::SmallVector<const Edit *, 2>> edits_at_;
  llvm::DenseSet<const Edit *> entered_;
  Writer writer_;
  std::ptrdiff_t open_parentheses_ = 0;
};

} // namespace

std::string print_unit(const Edits &edits, const clang::SourceManager &sources) {
  Printer printer(edits, sources);
  printer.print(edits.before);
  printer.print_pragmas(edits.tokens->pragmas, 0);
  printer.print(Code(TokenRange{0, edits.tokens->size()}, edits.after));
  return printer.finish();
}

std::string print_range(const Edits &edits, const clang::SourceManager &sources, TokenRange range) {
  Printer printer(edits, sources);
  printer.print(Code(range));
  return printer.finish();
}

} // namespace kcheck::passes
