#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace doppio::wfst {

// Numbers distinct sequences of integers from 0, in order of first appearance: the states of a graph being built.
class SequenceNumbering {
 public:
  static constexpr int32_t kAbsent = -1;

  // The sequence is new if the result is the former size().
  int32_t Add(std::span<const int32_t> sequence);

  // The number of a sequence that has been added, or kAbsent.
  int32_t Find(std::span<const int32_t> sequence) const;

  // Valid until the next Add.
  std::span<const int32_t> operator[](int32_t number) const {
    return {values_.data() + ends_[number], values_.data() + ends_[number + 1]};
  }

  int32_t size() const { return static_cast<int32_t>(hashes_.size()); }
  size_t bytes() const { return sizeof(int32_t) * (values_.size() + slots_.size() + 3 * hashes_.size()); }

 private:
  size_t SlotOf(std::span<const int32_t> sequence, uint32_t hash) const;
  void Grow();

  std::vector<int32_t> values_;
  std::vector<size_t> ends_{0};
  std::vector<uint32_t> hashes_;
  std::vector<int32_t> slots_ = std::vector<int32_t>(64, kAbsent);  // Open addressing; the size is a power of 2.
};

}  // namespace doppio::wfst
