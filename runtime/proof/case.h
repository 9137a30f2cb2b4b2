// What one proof starts from, and what it has had to give up so far.
#pragma once

#include "runtime/proof/affine.h"
#include "runtime/proof/proof.h"

namespace kcheck::proof {

// No proof can be had in this way.
struct GiveUp {};

// An object as this launch has it.
struct Extent {
  std::int64_t size = 0;
  std::optional<std::size_t> region; // Where it needs a proof against races.
  std::int64_t start = 0;            // In its region.
  bool forbids_reads = false;
  bool forbids_writes = false;
  bool tests_local_marks = false;
};

// An object, or arguments that overlap.
struct Region {
  std::vector<unsigned> objects;
  std::int64_t granule = 1;
  bool is_local = false;
};

// For each argument: the first that it overlaps, directly or not, and its start relative to theirs.
std::vector<std::pair<std::size_t, std::int64_t>>
overlaps_among(std::span<const ArgumentMemory> arguments);

class Case {
public:
  Case(const RewriteResult &program, const Kernel &kernel, const LaunchRange &range,
       std::span<const ArgumentMemory> arguments, const ProofLimits &limits);

  const Manifest &manifest;
  const Sketch &sketch;
  const Kernel &kernel;
  const LaunchRange &range;
  const ProofLimits &limits;
  std::vector<const Site *> sites;
  std::vector<Extent> extents; // By object.
  std::vector<Region> regions;
  std::vector<Value> parameters;

  Proof proof;                    // Starts with everything proven.
  bool must_be_stoppable = false; // Then outermost loops keep their guards.
  std::int64_t steps = 0;

  void spend(std::int64_t more) {
    steps += more;
    if (steps > limits.steps)
      throw GiveUp();
  }
  void doubt_site(std::size_t site) { proof.proven.sites.at(site) = false; }
  void doubt_region(std::size_t region);
  void doubt_races_on(unsigned object);
  void doubt_barriers();

private:
  void find_regions(std::span<const ArgumentMemory> arguments);
};

} // namespace kcheck::proof
