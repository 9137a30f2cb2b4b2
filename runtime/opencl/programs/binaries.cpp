#include "runtime/opencl/programs/binaries.h"

#include "runtime/common/support/digest.h"
#include "runtime/opencl/session.h"

namespace kcheck {
namespace {

// Serves where the disk cache is off.
struct Remembered {
  std::mutex mutex;
  std::map<std::string, std::string> recipes;
};

std::string key_of(Binary binary) {
  return digest({"binary", {reinterpret_cast<const char *>(binary.data()), binary.size()}});
}

// A line for the includes' digest, a line for the link options, then the units.
std::string encode_recipe(const Recipe &recipe) {
  return recipe.included_digest.value_or("") + '\n' + recipe.link_options + '\n' +
         encode(RewriteRequest{.units = recipe.units});
}

Recipe decode_recipe(std::string_view bytes) {
  const auto take_line = [&] {
    std::string line(bytes.substr(0, bytes.find('\n')));
    bytes.remove_prefix(line.size() + 1);
    return line;
  };
  Recipe recipe;
  if (std::string included = take_line(); !included.empty())
    recipe.included_digest = std::move(included);
  recipe.link_options = take_line();
  recipe.units = decode_request(bytes).units;
  return recipe;
}

std::optional<std::string> find_recipe(const std::string &key) {
  auto &remembered = immortal<Remembered>();
  const std::lock_guard lock(remembered.mutex);
  const auto found = remembered.recipes.find(key);
  return found != remembered.recipes.end() ? found->second : session().cache.get(key);
}

} // namespace

void remember_binary(Binary binary, const Build &build) {
  if (build.recipe.units.empty() || binary.empty())
    return;
  Recipe recipe = build.recipe;
  if (build.twin && build.twin->program)
    recipe.included_digest = digest_of_includes(build.twin->rewrite);
  const std::string key = key_of(binary);
  std::string bytes = encode_recipe(recipe);
  session().cache.put(key, bytes);
  auto &remembered = immortal<Remembered>();
  const std::lock_guard lock(remembered.mutex);
  remembered.recipes[key] = std::move(bytes);
}

Recipe recall_binary(Binary binary) {
  Recipe unknown{.obstacle = "the program came as a binary whose source kcheck has not seen; "
                             "if the application caches binaries, empty its cache"};
  try {
    if (const auto bytes = find_recipe(key_of(binary)))
      return decode_recipe(*bytes);
  } catch (const std::exception &) {
    unknown.obstacle = "the program came as a binary that another version of kcheck saw built";
  }
  session().cache.drop_annex(); // In case it came from there.
  return unknown;
}

} // namespace kcheck
