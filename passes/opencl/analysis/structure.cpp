#include "passes/opencl/analysis/structure.h"

#include "passes/opencl/analysis/collect.h"
#include "passes/opencl/frontend/unsupported.h"
#include "runtime/device/records.h"

namespace kcheck::passes {
namespace {

void number_sites(Program &program, Function &function, llvm::BitVector &in_progress) {
  if (in_progress[function.index])
    throw Unsupported(fmt::format("`{}` calls itself, which OpenCL C does not allow",
                                  function.declaration.getNameAsString()));
  if (!function.reachable.empty())
    return;
  in_progress.set(function.index);
  function.reachable.resize(program.functions.size());
  function.reachable.set(function.index);
  constexpr unsigned most_sites = (1U << KC_SITE_BITS) - 1;
  for (Site &site : function.sites) {
    site.number = function.span++;
    if (site.kind == Site::Kind::Call) {
      Function &callee = program.functions[site.callee];
      number_sites(program, callee, in_progress);
      function.span += callee.span;
      function.reachable |= callee.reachable;
    }
    if (function.span > most_sites)
      throw Unsupported(fmt::format("`{}` has more than {} accesses, loops and calls once its "
                                    "calls are inlined",
                                    function.declaration.getNameAsString(), most_sites));
  }
  for (const Loop &loop : function.loops) {
    loop.site->loop_first = function.sites[loop.first_site].number;
    loop.site->loop_last =
        (loop.end_site < function.sites.size() ? function.sites[loop.end_site].number
                                               : function.span) -
        1;
  }
  in_progress.reset(function.index);
}

Parameter describe_parameter(Program &program, const Source &source,
                             const clang::ParmVarDecl &parameter) {
  clang::QualType type = parameter.getType();
  Parameter described{.name = parameter.getNameAsString()};
  if (type->isPointerType()) {
    type = type->getPointeeType();
    described.kind = Parameter::Kind::Pointer;
    described.space = space_of(type);
  } else if (type->isImageType()) {
    const std::string spelt = type.getCanonicalType().getAsString();
    described.kind = Parameter::Kind::Image;
    described.readable = spelt.find("write_only") == std::string::npos;
    described.writable = spelt.find("read_only") == std::string::npos;
  } else if (type->isSamplerT()) {
    described.kind = Parameter::Kind::Sampler;
  } else if (type->isOpenCLSpecificType()) {
    described.kind = Parameter::Kind::Other;
  }
  described.type = program.type_of(source, type);
  return described;
}

template <typename Attribute>
std::optional<std::array<unsigned, 3>> size_attribute(const clang::FunctionDecl &kernel) {
  const auto *size = kernel.getMostRecentDecl()->getAttr<Attribute>();
  if (size == nullptr)
    return std::nullopt;
  return std::array{size->getXDim(), size->getYDim(), size->getZDim()};
}

Entry make_entry(Program &program, Function &body) {
  const clang::FunctionDecl &declaration = body.declaration;
  Kernel kernel{.name = declaration.getNameAsString(),
                .function = body.index,
                .declared = body.source.places.position_of(declaration),
                .required_local_size = size_attribute<clang::ReqdWorkGroupSizeAttr>(declaration),
                .hinted_local_size = size_attribute<clang::WorkGroupSizeHintAttr>(declaration)};
  for (const unsigned object : program.global_variables)
    kernel.bindings.push_back({.object = object});
  for (const clang::ParmVarDecl *parameter : declaration.parameters()) {
    if (parameter->getType()->isPointerType())
      kernel.bindings.push_back({.object = program.object_behind(body.source, *parameter),
                                 .argument = kernel.parameters.size()});
    kernel.parameters.push_back(describe_parameter(program, body.source, *parameter));
  }
  for (const unsigned object : local_objects(program, body))
    kernel.bindings.push_back({.object = object});
  kernel.dimensions = 0;
  program.for_reachable(body, [&](const Function &function) {
    kernel.dimensions = std::max(kernel.dimensions, function.dimensions);
  });
  return {.body = &body, .description = std::move(kernel)};
}

} // namespace

void find_functions(Program &program) {
  for (Source &source : program.sources)
    for (const clang::Decl *declaration : source.ast.getTranslationUnitDecl()->decls()) {
      const auto *function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function != nullptr && function->doesThisDeclarationHaveABody() &&
          !source.ast.getSourceManager().isInSystemHeader(function->getLocation()))
        program.definitions[function] =
            &program.functions.emplace_back(source, *function, program.functions.size());
    }
  for (Function &function : program.functions)
    collect_sites(program, function);
  llvm::BitVector in_progress(program.functions.size());
  for (Function &function : program.functions)
    number_sites(program, function, in_progress);
}

void find_entries(Program &program) {
  for (Function &function : program.functions)
    if (function.is_kernel())
      program.entries.push_back(make_entry(program, function));
}

std::vector<unsigned> local_objects(Program &program, const Function &function) {
  std::vector<unsigned> objects;
  program.for_reachable(function, [&](Function &owner) {
    for (const clang::VarDecl *variable : owner.local_variables)
      objects.push_back(program.object_of(owner.source, *variable));
  });
  return objects;
}

} // namespace kcheck::passes
