// What the files of this folder offer to decode.cpp.
#pragma once

#include "runtime/decode/context.h"

namespace kcheck {

// A decoder gives nothing for a record that makes no sense, since a kernel can overwrite records.
using Decoder = std::optional<Draft>(const LaunchContext &launch, const kc_record &record);
#define RECORD(name, number, decoder, ...) Decoder decoder;
#include "runtime/common/checks.def"

// For a site whose subscript is a constant outside its array.
Finding constant_stray(const Manifest &manifest, const Kernel &kernel, const CallChain &chain);

// Returns the drafts for async copies that are used before their wait or never waited for, and
// removes their records from the launch, with those of the races that say the same.
std::vector<Draft> take_pending_copies(LaunchContext &launch);

// For a launch that the host stopped after `seconds`, at the user's request or at the time limit.
Finding decode_timeout(const LaunchContext &launch, bool by_user, double seconds);
// For a loop that never ends.
Finding endless_loop(const Manifest &manifest, const Kernel &kernel, const CallChain &chain);

// A finding if `format` does not fit the arguments of the print that ends `chain`.
std::optional<Finding> check_format(const Manifest &manifest, const Kernel &kernel,
                                    const CallChain &chain, std::string_view format);
// Returns the printed text, and adds findings about formats that only the device knew.
std::string decode_prints(const LaunchContext &launch, std::span<const kc_u32> words,
                          std::vector<Finding> &findings);

// For a KC_COPY_UNAWAITED record that names an access.
std::optional<Draft> draft_race_with_copy(const LaunchContext &launch, const kc_record &record,
                                          std::vector<Note> advice);

// See LaunchResults::exhausted_objects.
std::vector<unsigned> exhausted_objects(const LaunchContext &launch);
// A read that races with its write may run first. It is then reported only as the race.
void drop_explained_reads(std::vector<Finding> &findings);

// One finding for each cause among a launch's drafts, in their order, with its count in words.
std::vector<Finding> merge_drafts(std::vector<Draft> drafts);

} // namespace kcheck
