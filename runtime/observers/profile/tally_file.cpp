// The file holds the tallies, the encoded manifest, and the manifest's size.
#include "runtime/observers/profile/tally_file.h"

#include "runtime/common/model/rewrite.h"
#include "runtime/common/support/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace kcheck {
namespace {

namespace fs = std::filesystem;

std::size_t sites_in(const Manifest &manifest) {
  std::size_t count = 0;
  for (const Function &function : manifest.functions)
    count += function.sites.size();
  return count;
}

// Never 0, which cannot be mapped.
std::size_t bytes_for(const Manifest &manifest) {
  return manifest.kernels.size() * sizeof(KernelTally) +
         manifest.outline.points.size() * sizeof(PointTally) +
         sites_in(manifest) * sizeof(SiteTally) + 1;
}

template <typename Tally>
std::span<Tally> take(std::span<std::byte> &bytes, std::size_t count) {
  const std::span taken(reinterpret_cast<Tally *>(bytes.data()), count);
  bytes = bytes.subspan(taken.size_bytes());
  return taken;
}

} // namespace

void KernelTally::add_gap(Lack lack, std::string_view reason) {
  // The last of them is kept for each lack's other reasons.
  const std::span named = std::span(gaps).first(gaps.size() - 2);
  reason = reason.substr(0, gaps[0].reason.size() - 1);
  const auto found = std::ranges::find_if(named, [&](const Gap &gap) {
    return gap.launches == 0 || (gap.lack == lack && gap.reason.data() == reason);
  });
  Gap &gap = found != named.end() ? *found : gaps[named.size() + static_cast<unsigned>(lack)];
  gap.lack = lack;
  std::ranges::copy(found != named.end() ? reason : "there were further reasons",
                    gap.reason.begin());
  ++gap.launches;
}

TallyFile::TallyFile(const fs::path &folder, const Manifest &manifest) {
  const fs::path path = folder / unique_file_name(extension);
  const std::string encoded = encode(manifest);
  const std::uint64_t size = encoded.size();
  replace_file(path, std::string(bytes_for(manifest), '\0')
                         .append(encoded)
                         .append(reinterpret_cast<const char *>(&size), sizeof size));
  map(path, manifest);
}

TallyFile::TallyFile(Manifest &manifest, const fs::path &path) {
  const std::string bytes = read_file(path);
  std::uint64_t size = 0;
  const std::size_t end = bytes.size() - sizeof size;
  std::memcpy(&size, bytes.substr(end).data(), sizeof size);
  manifest = decode_manifest(std::string_view(bytes).substr(end - size, size));
  if (bytes_for(manifest) != end - size)
    throw std::runtime_error(fmt::format("'{}' is damaged", path.native()));
  map(path, manifest);
}

void TallyFile::map(const fs::path &path, const Manifest &manifest) {
  std::span rest = mapping_.emplace(path, bytes_for(manifest)).bytes();
  tallies_ = {take<KernelTally>(rest, manifest.kernels.size()),
              take<PointTally>(rest, manifest.outline.points.size()),
              take<SiteTally>(rest, sites_in(manifest))};
}

} // namespace kcheck
