// Each check's decoder. They give nothing for a record that makes no sense.
#pragma once

#include "runtime/decode/context.h"
#include "runtime/decode/decode.h"

namespace kcheck {

std::optional<Draft> decode_assertion(const LaunchContext &launch, const kc_record &record);

std::optional<Draft> decode_bounds(const LaunchContext &launch, const kc_record &record);

// For a site with a constant stray.
Finding constant_stray(const Manifest &manifest, const Kernel &kernel, const CallChain &chain);

// `records` are all of the launch's, in the order of their sites.
std::optional<Draft> decode_absence(const LaunchContext &launch, const kc_record &record,
                                    std::span<const kc_record> records);
std::optional<Draft> decode_differing_copy(const LaunchContext &launch, const kc_record &record);

std::optional<Draft> decode_division(const LaunchContext &launch, const kc_record &record);

std::optional<Draft> decode_loop_cap(const LaunchContext &launch, const kc_record &record,
                                     std::span<const kc_record> records);
Finding decode_timeout(const LaunchContext &launch, std::span<const kc_record> records,
                       const Interruption &interruption);
// For a loop that never ends.
Finding endless_loop(const Manifest &manifest, const Kernel &kernel, const CallChain &chain);

std::optional<Draft> decode_uninit(const LaunchContext &launch, const kc_record &record);
// See LaunchResults::exhausted_objects.
std::vector<unsigned> exhausted_objects(const LaunchContext &launch,
                                        std::span<const kc_record> records);
// A read that races with its write may come first, which is no further fault.
void drop_explained_reads(std::vector<Finding> &findings);

// Also gives nothing for a conflict that is no fault. Causes are equal across the three kinds.
std::optional<Draft> decode_race(const LaunchContext &launch, const kc_record &record,
                                 std::span<const kc_record> records);

// A finding if `format` does not fit the arguments of the print that ends `chain`.
std::optional<Finding> check_format(const Manifest &manifest, const Kernel &kernel,
                                    const CallChain &chain, std::string_view format);

// Adds the text, and findings about formats that only the device knew.
void decode_prints(const LaunchContext &launch, std::span<const kc_u32> words,
                   LaunchResults &results);

} // namespace kcheck
