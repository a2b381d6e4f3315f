#include <algorithm>

#include "base/integer-math.h"
#include "cudamatrix/memory.h"

namespace doppio {

std::byte* Arena::Take(size_t size) {
  constexpr size_t kSmallestBlock = size_t{1} << 16;
  size = RoundUp(size, DeviceBytes::kAlignment);
  if (blocks_.empty() || used_ + size > blocks_.back().size()) {
    blocks_.emplace_back(std::max(size, kSmallestBlock));
    used_ = 0;
  }
  used_ += size;
  return blocks_.back().data() + used_ - size;
}

void Arena::Rewind() {
  used_ = 0;
  if (blocks_.size() <= 1) return;
  size_t total = 0;
  for (const DeviceBytes& block : blocks_) total += block.size();
  blocks_.clear();
  blocks_.emplace_back(total);
}

}  // namespace doppio
