#include "wfst/numbering.h"

#include <algorithm>

namespace doppio::wfst {
namespace {

uint32_t Hash(std::span<const int32_t> sequence) {
  uint64_t mixed = sequence.size();
  for (const int32_t value : sequence) {
    mixed = (mixed ^ (mixed >> 29) ^ static_cast<uint32_t>(value)) * 0x9E3779B97F4A7C15;
  }
  return static_cast<uint32_t>(mixed >> 32);
}

}  // namespace

size_t SequenceNumbering::SlotOf(std::span<const int32_t> sequence, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  for (; slots_[slot] != kAbsent; slot = (slot + 1) & mask) {
    if (hashes_[slots_[slot]] != hash) continue;
    const auto known = (*this)[slots_[slot]];
    if (std::equal(known.begin(), known.end(), sequence.begin(), sequence.end())) break;
  }
  return slot;
}

int32_t SequenceNumbering::Find(std::span<const int32_t> sequence) const {
  return slots_[SlotOf(sequence, Hash(sequence))];
}

int32_t SequenceNumbering::Add(std::span<const int32_t> sequence) {
  if (2 * hashes_.size() >= slots_.size()) Grow();
  const uint32_t hash = Hash(sequence);
  int32_t& number = slots_[SlotOf(sequence, hash)];
  if (number == kAbsent) {
    number = size();
    hashes_.push_back(hash);
    values_.insert(values_.end(), sequence.begin(), sequence.end());
    ends_.push_back(values_.size());
  }
  return number;
}

void SequenceNumbering::Grow() {
  slots_.assign(2 * slots_.size(), kAbsent);
  for (int32_t number = 0; number < size(); ++number) slots_[SlotOf((*this)[number], hashes_[number])] = number;
}

}  // namespace doppio::wfst
