#include "passes/opencl/instrument/variant.h"

namespace kcheck::passes {

void leave_out_proven(Program &program, const Proven &proven) {
  std::erase_if(program.entries,
                [&](const Entry &entry) { return entry.description.name != proven.kernel; });
  std::size_t number = 0;
  for (const Function &function : program.functions)
    for (const Site &site : function.sites)
      if (proven.sites.at(number++))
        program.proven_sites.insert(&site);
  // The checks add objects of their own later, of which these know nothing.
  for (unsigned object = 0; object < program.objects.size(); ++object) {
    if (proven.unshared.at(object))
      program.unshared_objects.insert(object);
    if (proven.written.at(object)) {
      program.written_objects.insert(object);
      program.unset.erase(program.objects[object].declaration);
    }
  }
  program.checks.races &= llvm::is_contained(proven.unshared, false);
  program.checks.uninit &= llvm::is_contained(proven.written, false);
  program.checks.barriers &= !proven.keeps_together;
  if (!program.checks.uninit)
    program.unset.clear();
}

} // namespace kcheck::passes
