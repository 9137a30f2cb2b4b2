#include "tool/launch/launch.h"

#include "tool/failure.h"
#include "tool/launch/range.h"

#include <fmt/format.h>

#include <algorithm>

namespace kcheck {
namespace {

template <typename Named>
std::string list_names(const std::vector<Named> &all) {
  std::vector<std::string_view> names(all.size());
  std::ranges::transform(all, names.begin(), &Named::name);
  return names.empty() ? "it has none" : fmt::format("it has `{}`", fmt::join(names, "`, `"));
}

std::string example_for(const Parameter &parameter) {
  using enum Parameter::Kind;
  return parameter.name + (parameter.kind == Pointer   ? "=[64]"
                           : parameter.kind == Image   ? "=image(64,64)"
                           : parameter.kind == Sampler ? "=sampler()"
                                                       : "=0");
}

std::map<std::string, const Assignment *> match_names(const LaunchLine &line,
                                                      const Kernel &kernel) {
  std::map<std::string, const Assignment *> given;
  for (const Assignment &assignment : line.assignments) {
    const Word &name = assignment.name;
    if (!given.emplace(name.text, &assignment).second)
      throw LineError(fmt::format("`{}` is given twice", name.text), name.span);
    if (names_range(name.text))
      continue;
    if (std::ranges::count(kernel.parameters, name.text, &Parameter::name) == 0)
      throw LineError(fmt::format("kernel `{}` has no argument `{}`; {}", kernel.name, name.text,
                                  list_names(kernel.parameters)),
                      name.span);
    if (assignment.values.size() > 1)
      throw LineError(fmt::format("`{}` takes one value; put a list in braces, and a space "
                                  "between arguments",
                                  name.text),
                      assignment.values[1].span);
  }

  std::vector<std::string> missing;
  for (const Parameter &parameter : kernel.parameters)
    if (!given.contains(parameter.name))
      missing.push_back(example_for(parameter));
  if (!missing.empty())
    throw LineError(fmt::format("the launch of `{}` lacks {}; add, for example, {}", kernel.name,
                                missing.size() == 1 ? "an argument" : "arguments",
                                fmt::join(missing, " ")),
                    line.kernel.span);
  return given;
}

bool is_word(const Value &value, std::string_view word) {
  return value.kind == Value::Kind::Word && value.text == word;
}

} // namespace

std::string list_kernels(const Manifest &manifest) { return list_names(manifest.kernels); }

LaunchBinder::LaunchBinder(const Manifest &manifest, const std::filesystem::path &folder,
                           std::uint64_t largest_buffer)
    : manifest_(manifest), contents_(manifest.types, folder, largest_buffer) {}

Launch LaunchBinder::bind(const LaunchLine &line) {
  try {
    const Kernel *kernel = manifest_.find_kernel(line.kernel.text);
    if (kernel == nullptr)
      throw LineError(
          fmt::format("the file has no kernel `{}`; {}", line.kernel.text, list_kernels(manifest_)),
          line.kernel.span);
    const Given given = match_names(line, *kernel);
    const LaunchRange range = read_range(line, *kernel);
    const Span range_span = given.at(given.contains("local") ? "local" : "global")->name.span;
    return {kernel, line.at, range, range_span, bind_arguments(*kernel, given)};
  } catch (const LineError &error) {
    throw Failure(error.what(), locate(line.at, error.span));
  }
}

// In the kernel's order, which decides the random numbers of each. Only a reference to a name
// that has no memory yet waits for the rest.
std::vector<Argument> LaunchBinder::bind_arguments(const Kernel &kernel, const Given &given) {
  std::vector<Argument> arguments(kernel.parameters.size());
  std::vector<std::size_t> waiting;
  const auto value_for = [&](std::size_t index) -> const Value & {
    return given.at(kernel.parameters[index].name)->values.front();
  };
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Value &value = value_for(index);
    if (value.kind == Value::Kind::Reference && !last_given_.contains(value.text))
      waiting.push_back(index);
    else
      arguments[index] = bind_argument(kernel.parameters[index], value);
  }
  for (const std::size_t index : waiting)
    arguments[index] = bind_argument(kernel.parameters[index], value_for(index));
  return arguments;
}

Argument LaunchBinder::bind_argument(const Parameter &parameter, const Value &value) {
  const Type &type = manifest_.types.at(parameter.type);
  switch (parameter.kind) {
  case Parameter::Kind::Value:
    if (value.kind != Value::Kind::List &&
        (value.kind != Value::Kind::Word || value.text == "null"))
      throw LineError(
          fmt::format("`{}` takes a value of type {}, not a buffer", parameter.name, type.name),
          value.span);
    return {encode_value(manifest_.types, type, value), value.span};
  case Parameter::Kind::Sampler:
    return {parse_sampler(value), value.span};
  case Parameter::Kind::Other:
    throw LineError(fmt::format("a launch line cannot give `{}`, which is a {}; check this kernel "
                                "in its application, with kcheck run",
                                parameter.name, type.name),
                    value.span);
  case Parameter::Kind::Pointer:
    if (parameter.space == Space::Local)
      return {bind_local(parameter, value), value.span};
    if (is_word(value, "null"))
      return {std::shared_ptr<const Memory>(), value.span};
    break;
  case Parameter::Kind::Image:
    break;
  }
  auto memory = bind_memory(parameter, value);
  last_given_[parameter.name] = memory;
  return {std::move(memory), value.span};
}

std::shared_ptr<const Memory> LaunchBinder::bind_memory(const Parameter &parameter,
                                                        const Value &value) {
  const Type &type = manifest_.types.at(parameter.type);
  const bool is_image = parameter.kind == Parameter::Kind::Image;
  if (value.kind == Value::Kind::Reference) {
    const auto earlier = last_given_.find(value.text);
    if (earlier == last_given_.end() || earlier->second->image.has_value() != is_image)
      throw LineError(fmt::format("no argument named `{}` has been given {}", value.text,
                                  is_image ? "an image" : "a buffer"),
                      value.span);
    return earlier->second;
  }
  if (is_image) {
    const ImageShape shape = parse_image(type.name, value);
    return std::make_shared<Memory>(
        Memory{contents_.sized(shape.pixel, shape.pixels(), value), shape.pixel, shape});
  }
  if (value.kind == Value::Kind::Word || value.kind == Value::Kind::Call)
    throw LineError(fmt::format("`{}` is a pointer to {}; give it a buffer: [N], {{...}}, @FILE, "
                                "&NAME or null",
                                parameter.name, type.name),
                    value.span);
  return std::make_shared<Memory>(Memory{contents_.buffer(type, value), type});
}

LocalMemory LaunchBinder::bind_local(const Parameter &parameter, const Value &value) {
  if (value.kind != Value::Kind::Count || (value.contents && !is_word(*value.contents, "uninit")))
    throw LineError(fmt::format("`{}` points to local memory, which the host cannot fill; give "
                                "only its size, as [N]",
                                parameter.name),
                    value.contents ? value.contents->span : value.span);
  return {contents_.buffer(manifest_.types.at(parameter.type), value).size};
}

} // namespace kcheck
