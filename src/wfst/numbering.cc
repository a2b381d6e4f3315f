#include "wfst/numbering.h"

#include <algorithm>

namespace doppio {

int32_t SequenceNumbering::Add(std::span<const int32_t> sequence) {
  uint64_t mixed = sequence.size();
  for (const int32_t value : sequence) {
    mixed = (mixed ^ (mixed >> 29) ^ static_cast<uint32_t>(value)) * 0x9E3779B97F4A7C15;
  }
  const auto hash = static_cast<uint32_t>(mixed >> 32);
  if (2 * hashes_.size() >= slots_.size()) Grow();
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  for (; slots_[slot] != kFree; slot = (slot + 1) & mask) {
    if (hashes_[slots_[slot]] != hash) continue;
    const auto known = (*this)[slots_[slot]];
    if (std::equal(known.begin(), known.end(), sequence.begin(), sequence.end())) return slots_[slot];
  }
  slots_[slot] = size();
  hashes_.push_back(hash);
  values_.insert(values_.end(), sequence.begin(), sequence.end());
  ends_.push_back(values_.size());
  return slots_[slot];
}

void SequenceNumbering::Grow() {
  slots_.assign(std::max<size_t>(64, 2 * slots_.size()), kFree);
  const size_t mask = slots_.size() - 1;
  for (int32_t number = 0; number < size(); ++number) {
    size_t slot = hashes_[number] & mask;
    while (slots_[slot] != kFree) slot = (slot + 1) & mask;
    slots_[slot] = number;
  }
}

}  // namespace doppio
