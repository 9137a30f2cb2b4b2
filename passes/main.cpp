// kcheck-rewrite: a request on standard input, its result on standard output.
#include "passes/rewriter.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/thread.h>

namespace {

int serve() try {
  const auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input)
    throw std::system_error(input.getError());
  llvm::outs() << encode(kcheck::passes::rewrite(kcheck::decode_request((*input)->getBuffer())));
  return 0;
} catch (const std::exception &error) {
  llvm::errs() << "kcheck-rewrite: " << error.what() << '\n';
  return 2;
}

} // namespace

int main() {
  // Generated kernels have expressions thousands of operators deep.
  constexpr std::optional<unsigned> stack_bytes = 1U << 30;
  int status = 0;
  llvm::thread(stack_bytes, [&status] { status = serve(); }).join();
  return status;
}
