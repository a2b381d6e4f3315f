#include "cudamatrix/cuda/card.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "base/error.h"
#include "cudamatrix/cuda/runtime.h"

namespace doppio::cuda {
namespace {

constexpr int kOldestMajor = 8;

// False if another process holds the card in exclusive mode.
bool Enter(int32_t index) {
  cudaError_t status = cudaSetDevice(index);
  if (status == cudaSuccess) status = cudaFree(nullptr);  // Makes the context.
  if (status == cudaErrorDevicesUnavailable) {
    static_cast<void>(cudaGetLastError());  // Clears it.
    return false;
  }
  Check(status, "cudaSetDevice");
  return true;
}

bool IsNewEnough(int32_t index) {
  int major = 0;
  Check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index), "cudaDeviceGetAttribute");
  return major >= kOldestMajor;
}

// Whether the program has a context there already, as it may through another library. Only the driver can say.
bool IsInUse(int32_t index) {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  const auto get = reinterpret_cast<int (*)(int*, int)>(dlsym(driver, "cuDeviceGet"));
  const auto state = reinterpret_cast<int (*)(int, unsigned*, int*)>(dlsym(driver, "cuDevicePrimaryCtxGetState"));
  int device = 0;
  unsigned flags = 0;
  int active = 0;
  return get != nullptr && state != nullptr && get(&device, index) == 0 && state(device, &flags, &active) == 0 &&
         active != 0;
}

// Leaves no new context behind.
std::optional<int32_t> Emptiest(int32_t count) {
  std::optional<int32_t> best;
  size_t most_free = 0;
  for (int32_t index = 0; index < count; ++index) {
    const bool in_use = IsInUse(index);
    if (!IsNewEnough(index) || !Enter(index)) continue;
    const size_t free = MemoryOfCard().free;
    if (!in_use) Check(cudaDeviceReset(), "cudaDeviceReset");
    if (best && free <= most_free) continue;
    best = index;
    most_free = free;
  }
  return best;
}

}  // namespace

CardMemory MemoryOfCard() {
  CardMemory memory;
  Check(cudaMemGetInfo(&memory.free, &memory.total), "cudaMemGetInfo");
  return memory;
}

std::optional<int32_t> ClaimCard(cudamatrix::CardChoice choice, cudamatrix::GpuAbsence& absence) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  int driver = 0;
  Check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
  absence = cudamatrix::GpuAbsence::kNoCard;
  if (driver == 0 || status == cudaErrorNoDevice || status == cudaErrorStubLibrary) return std::nullopt;
  if (status == cudaErrorInsufficientDriver) {
    Fail(ErrorKind::kDevice,
         "the driver supports CUDA {}.{}, but Doppio was built with CUDA {}; update the driver, or rebuild",
         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  Check(status, "cudaGetDeviceCount");
  int32_t index = choice.index;
  if (index < 0 && choice.local_rank >= 0 && count > 1) {
    if (choice.local_rank >= count) Fail(ErrorKind::kDevice, "this host has more ranks than its {} GPUs", count);
    index = choice.local_rank;
  }
  if (index >= count)
    Fail(ErrorKind::kDevice, "there is no GPU {}; this process sees {}, numbered from 0", index, count);

  bool any_new_enough = false;
  for (int32_t i = 0; i < count; ++i) any_new_enough |= (index < 0 || i == index) && IsNewEnough(i);
  if (!any_new_enough)
    Fail(ErrorKind::kDevice, "the GPU is too old: Doppio needs compute capability {}.0 or later", kOldestMajor);

  absence = cudamatrix::GpuAbsence::kBusy;
  const std::optional<int32_t> chosen = index >= 0 ? index : count == 1 ? 0 : Emptiest(count);
  return chosen && Enter(*chosen) ? chosen : std::nullopt;
}

}  // namespace doppio::cuda
