#include "cudamatrix/memory.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/text.h"

namespace doppio {
namespace {

// From this size on, blocks are mapped directly and ask for huge pages, which makes first touch several times cheaper.
constexpr size_t kHugePage = size_t{1} << 21;

void* Allocate(size_t size) {
  if (size < kHugePage) {
    void* data = std::aligned_alloc(DeviceBytes::kAlignment, RoundUp(size, DeviceBytes::kAlignment));
    return data == nullptr ? nullptr : std::memset(data, 0, size);
  }
  CheckMemoryFor(static_cast<double>(size));
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return nullptr;
  madvise(data, size, MADV_HUGEPAGE);
  return data;
}

}  // namespace

void CheckMemoryFor(double bytes) {
  struct sysinfo info {};
  if (sysinfo(&info) != 0) return;
  const double total = static_cast<double>(info.totalram + info.totalswap) * info.mem_unit;
  if (bytes > total) Fail("this needs {} of memory, but the machine has {}", FormatBytes(bytes), FormatBytes(total));
}

DeviceBytes::DeviceBytes(size_t size) : size_(size) {
  if (size == 0) return;
  data_ = static_cast<std::byte*>(Allocate(size));
  if (data_ == nullptr) Fail("cannot get {} of memory: {}", FormatBytes(static_cast<double>(size)), SystemReason());
}

DeviceBytes::DeviceBytes(const DeviceBytes& other) : DeviceBytes(other.size_) {
  std::copy_n(other.data_, size_, data_);
}

DeviceBytes::~DeviceBytes() {
  if (size_ >= kHugePage) {
    munmap(data_, size_);
  } else {
    std::free(data_);
  }
}

void UploadBytes(const void* host, void* device, size_t size) {
  if (size > 0) std::memcpy(device, host, size);
}

void DownloadBytes(const void* device, void* host, size_t size) {
  if (size > 0) std::memcpy(host, device, size);
}

}  // namespace doppio
