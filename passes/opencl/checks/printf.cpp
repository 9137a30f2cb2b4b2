// Each printf becomes a call of a generated function that copies its arguments into a record. The
// host does the formatting, so every driver prints alike.
#include "passes/opencl/checks/checks.h"
#include "runtime/decode/format.h"

namespace kcheck::passes {
namespace {

// The argument before `...` promoted it.
const clang::Expr &as_written(const clang::Expr &argument) {
  const auto *promotion = dyn_cast<clang::ImplicitCastExpr>(&argument);
  const bool is_promoted =
      promotion != nullptr && (promotion->getCastKind() == clang::CK_IntegralCast ||
                               promotion->getCastKind() == clang::CK_FloatingCast);
  return is_promoted ? *promotion->getSubExpr() : argument;
}

bool is_string(clang::QualType type) {
  return type->isPointerType() && type->getPointeeType()->isCharType() &&
         space_of(type->getPointeeType()) == Space::Constant;
}

std::string bits_of(const std::string &number, const Scalar &scalar) {
  if (scalar.kind != Scalar::Kind::Float)
    return fmt::format("(ulong){}", number);
  return fmt::format(fmt::runtime(scalar.size == 8 ? "as_ulong({})" : "as_uint((float){})"),
                     number);
}

class PrintWriter {
public:
  PrintWriter(Program &program, Function &function, const BuiltinCall &print)
      : program_(program), source_(function.source), print_(print),
        name_(fmt::format("kc_print{}_{}", function.index, print.site->number)),
        call_(name_, "(kc, ", site_number(*print.site)) {}

  // Returns the definition of the function that the print now calls.
  std::string write() {
    const clang::Expr &format = *print_.call->getArg(0);
    if (const auto *literal = dyn_cast<clang::StringLiteral>(format.IgnoreParenCasts()))
      print_.site->format = literal->getBytes().split('\0').first.str();
    else
      add_string(format);
    for (const FormatPiece &piece : parse_format(print_.site->format.value_or("")).pieces)
      if (piece.specifier && piece.specifier->takes() == Specifier::Takes::Pointer)
        addresses_.insert(piece.argument);
    for (const clang::Expr *promoted : llvm::drop_begin(print_.call->arguments()))
      add_argument(as_written(*promoted));
    source_.edits.replace(*print_.call, Layer::Value, call_.append(")"));
    return fmt::format("KC_INLINE int {}(kc_context kc, uint site{}) {{\n"
                       "  kc_words at = kc_begin_print(kc, site, {}{});\n"
                       "  if (at) {{\n{}  }}\n  return 0;\n}}\n",
                       name_, parameters_, number_words_, string_words_, statements_);
  }

private:
  std::string add_parameter(const std::string &type, const Code &value) {
    std::string name = fmt::format("a{}", count_++);
    parameters_ += fmt::format(", {} {}", type, name);
    call_.append(", ", value);
    return name;
  }

  void add_string(const clang::Expr &text) {
    const std::string name =
        add_parameter("__constant char *", Code("(__constant char *)(", text, ")"));
    string_words_ += fmt::format(" + kc_string_words({})", name);
    statements_ += fmt::format("    at = kc_put_string(at, {});\n", name);
  }

  void add_number(const std::string &bits) {
    number_words_ += 2;
    statements_ += fmt::format("    at = kc_put_number(at, {});\n", bits);
  }

  void add_argument(const clang::Expr &argument) {
    const clang::QualType type = argument.getType();
    const unsigned index = program_.type_of(source_, type);
    const Type &described = program_.manifest.types[index];
    const bool is_text = is_string(type) && !addresses_.contains(print_.site->arguments.size());
    print_.site->arguments.push_back({is_text, index, source_.tokens.text_of(argument)});
    // The generated function comes before the source's own types, and before it enables half.
    const bool is_half = described.scalar.kind == Scalar::Kind::Float && described.scalar.size == 2;
    if (is_text) {
      add_string(argument);
    } else if (type->isPointerType()) {
      add_number(add_parameter("ulong", Code("(size_t)(", argument, ")")));
    } else if (described.kind == Type::Kind::Vector) {
      const std::string floats = fmt::format("float{}", described.count);
      const std::string name =
          is_half ? add_parameter(floats, Code("convert_" + floats, "(", argument, ")"))
                  : add_parameter(source_.types.name(type), Code(argument));
      for (unsigned lane = 0; lane < described.count; ++lane)
        add_number(bits_of(fmt::format("{}.s{:x}", name, lane), described.scalar));
    } else if (described.kind == Type::Kind::Scalar) {
      std::string spelt = is_half ? "float" : "long";
      if (!is_half && !type->isEnumeralType())
        spelt = source_.types.name(type);
      add_number(bits_of(add_parameter(spelt, Code(argument)), described.scalar));
    } else { // No format fits it, but it may have effects.
      add_number(add_parameter("ulong", Code("((void)(", argument, "), 0)")));
    }
  }

  Program &program_;
  Source &source_;
  const BuiltinCall &print_;
  std::string name_;
  Code call_;
  std::set<std::size_t> addresses_; // The arguments that the format prints with `%p`.
  unsigned count_ = 0;
  std::string parameters_;
  std::string statements_;
  unsigned number_words_ = 0;
  std::string string_words_;
};

void check_assertion(Source &source, const BuiltinCall &assertion) {
  source.edits.replace(*assertion.call, Layer::Value,
                       Code("((void)((", *assertion.call->getArg(0),
                            ") || kc_assertion_failed(kc, ", site_number(*assertion.site), ")))"));
}

bool prints(const Function &function) {
  return llvm::any_of(function.prints, [](const BuiltinCall &print) {
    return print.site->kind == Site::Kind::Print;
  });
}

} // namespace

void check_printf(Program &program) {
  for (Function &function : program.functions)
    for (const BuiltinCall &print : function.prints) {
      program.library.files.insert("printf.cl");
      if (print.site->kind == Site::Kind::Assertion)
        check_assertion(function.source, print);
      else
        function.source.edits.before.append(PrintWriter(program, function, print).write());
    }
  for (Entry &entry : program.entries)
    entry.description.prints = program.reaches(*entry.body, prints);
}

} // namespace kcheck::passes
