#include "cudamatrix/device/backend.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/memory-limit.h"
#include "base/text.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/memory.h"

namespace doppio::cudamatrix {
namespace {

// From this size on, blocks are mapped directly and ask for huge pages, which makes first touch several times cheaper.
constexpr size_t kHugePage = size_t{1} << 21;

void* Zeroed(size_t size) {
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

class Cpu final : public Backend {
 public:
  Cpu() : Backend(CpuKernels()) {}

  bool Has(Precision precision) const override {
    if (precision != Precision::kBf16) return precision != Precision::kTf32;
    static const bool native = cpu::FindBf16Support() == cpu::Bf16Support::kNative;
    return native;
  }

  std::byte* Allocate(size_t size) override {
    void* data = Zeroed(size);
    if (data == nullptr)
      Fail(SystemKind(), "cannot get {} of memory: {}", FormatBytes(static_cast<double>(size)), SystemReason());
    return static_cast<std::byte*>(data);
  }

  void Free(std::byte* data, size_t size) noexcept override {
    if (size >= kHugePage) {
      munmap(data, size);
    } else {
      std::free(data);
    }
  }

  void CopyBytes(const void* from, void* to, size_t size) override { std::memcpy(to, from, size); }
  void UploadBytes(const void* host, void* device, size_t size) override { std::memcpy(device, host, size); }
  void DownloadBytes(const void* device, void* host, size_t size, FunctionRef<void()> meanwhile) override {
    std::memcpy(host, device, size);
    meanwhile();
  }
  void Upload(MatrixView<const float> host, CuSubMatrix device) override { Copy(host, device); }
  void Download(ConstCuSubMatrix device, MatrixView<float> host) override { Copy(device, host); }
};

}  // namespace

Backend& CpuBackend() {
  static auto* const cpu = new Cpu;  // Never destroyed, since static objects may hold its memory.
  return *cpu;
}

}  // namespace doppio::cudamatrix
