#include "runtime/proof/state.h"

#include <algorithm>

namespace kcheck::proof {
namespace {

constexpr std::int64_t word_bits = 64;

// Gives `visit` the index of each word from `begin` to below `end`, and the bits there.
void for_words(std::int64_t begin, std::int64_t end, const auto &visit) {
  while (begin < end) {
    const std::int64_t count = std::min(end - begin, word_bits - begin % word_bits);
    visit(begin / word_bits, UINT64_MAX >> (word_bits - count) << begin % word_bits);
    begin += count;
  }
}

} // namespace

void PrivateBytes::add(std::int64_t begin, std::int64_t end) {
  words_.resize(std::max(words(), end / word_bits + 1));
  for_words(begin, end, [&](std::int64_t index, std::uint64_t bits) { words_[index] |= bits; });
}

void PrivateBytes::add(const PrivateBytes &more) {
  words_.resize(std::max(words(), more.words()));
  for (std::size_t index = 0; index < more.words_.size(); ++index)
    words_[index] |= more.words_[index];
}

void PrivateBytes::remove(std::int64_t begin, std::int64_t end) {
  for_words(begin, std::min(end, words() * word_bits),
            [&](std::int64_t index, std::uint64_t bits) { words_[index] &= ~bits; });
}

bool PrivateBytes::has_any(std::int64_t begin, std::int64_t end) const {
  std::uint64_t found = 0;
  for_words(begin, std::min(end, words() * word_bits),
            [&](std::int64_t index, std::uint64_t bits) { found |= words_[index] & bits; });
  return found != 0;
}

} // namespace kcheck::proof
