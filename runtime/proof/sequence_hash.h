// A hash of a sequence of events, in which a part that repeats need not be spelled out.
#pragma once

#include <cstdint>

namespace kcheck::proof {

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
  return (hash ^ hash >> 29) + 1;
}

// The events are the digits of a number, which is kept modulo a prime.
class SequenceHash {
public:
  void add(std::uint64_t event) { add(SequenceHash(event % prime, base)); }
  void add(const SequenceHash &more) {
    *this = {(product(number_, more.scale_) + more.number_) % prime, product(scale_, more.scale_)};
  }
  void add(SequenceHash more, std::uint64_t times) {
    for (; times != 0; times /= 2, more.add(more))
      if (times % 2 != 0)
        add(more);
  }

  SequenceHash() = default;
  friend bool operator==(const SequenceHash &, const SequenceHash &) = default;

private:
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
  static constexpr std::uint64_t base = 0x1d8e4e27c47d124fU;

  SequenceHash(std::uint64_t number, std::uint64_t scale) : number_(number), scale_(scale) {}

  static std::uint64_t product(std::uint64_t left, std::uint64_t right) {
    __extension__ using Wide = unsigned __int128;
    const Wide whole = Wide{left} * right;
    const auto folded = static_cast<std::uint64_t>((whole >> 61) + (whole & prime));
    return folded >= prime ? folded - prime : folded;
  }

  std::uint64_t number_ = 0;
  std::uint64_t scale_ = 1;
};

} // namespace kcheck::proof
