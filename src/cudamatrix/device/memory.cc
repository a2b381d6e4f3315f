#include "cudamatrix/memory.h"

#include <algorithm>

#include "base/integer-math.h"
#include "cudamatrix/device/backend.h"

namespace doppio {

DeviceBytes::DeviceBytes(size_t size) : size_(size), owner_(&cudamatrix::ActiveBackend()) {
  if (size > 0) data_ = owner_->Allocate(size);
}

DeviceBytes::DeviceBytes(const DeviceBytes& other) : DeviceBytes(other.size_) {
  if (size_ > 0) owner_->CopyBytes(other.data_, data_, size_);
}

DeviceBytes::~DeviceBytes() {
  if (data_ != nullptr) owner_->Free(data_, size_);
}

bool DeviceBytes::IsOnActiveDevice() const { return data_ == nullptr || owner_ == &cudamatrix::ActiveBackend(); }

void UploadBytes(const void* host, void* device, size_t size) {
  if (size > 0) cudamatrix::ActiveBackend().UploadBytes(host, device, size);
}

void DownloadBytes(const void* device, void* host, size_t size) {
  DownloadBytes(device, host, size, [] {});
}

void DownloadBytes(const void* device, void* host, size_t size, FunctionRef<void()> meanwhile) {
  size > 0 ? cudamatrix::ActiveBackend().DownloadBytes(device, host, size, meanwhile) : meanwhile();
}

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
  if (blocks_.empty() || (blocks_.size() == 1 && blocks_[0].IsOnActiveDevice())) return;
  size_t total = 0;
  for (const DeviceBytes& block : blocks_) total += block.size();
  blocks_.clear();
  blocks_.emplace_back(total);
}

}  // namespace doppio
