// What a device provides: memory, copies and kernels. Only src/cudamatrix includes this.
#pragma once

#include <cstddef>

#include "base/context.h"
#include "base/function-ref.h"
#include "base/pinned.h"
#include "cudamatrix/views.h"

namespace doppio::cudamatrix {

struct Kernels;

// Work may run after the call that asks for it has returned, but always in order. A host argument is free again on
// return. Any thread may call.
class Backend {
 public:
  explicit Backend(const Kernels& kernels) : kernels_(kernels) {}
  virtual ~Backend() = default;

  const Kernels& kernels() const { return kernels_; }

  virtual bool Has(Precision precision) const = 0;

  // Around each kernel; see Turn.
  virtual void Enter(const char* /*kernel*/) {}
  virtual void Leave() noexcept {}

  // Zeroed. No size here or below is 0.
  virtual std::byte* Allocate(size_t size) = 0;
  virtual void Free(std::byte* data, size_t size) noexcept = 0;

  virtual void CopyBytes(const void* from, void* to, size_t size) = 0;
  virtual void UploadBytes(const void* host, void* device, size_t size) = 0;
  virtual void DownloadBytes(const void* device, void* host, size_t size, FunctionRef<void()> meanwhile) = 0;
  virtual void Upload(MatrixView<const float> host, CuSubMatrix device) = 0;
  virtual void Download(ConstCuSubMatrix device, MatrixView<float> host) = 0;

 private:
  const Kernels& kernels_;
};

// A GPU has one stream and one set of scratch buffers, so threads take turns on it. Turns may nest.
class Turn : Pinned {
 public:
  explicit Turn(Backend& backend, const char* kernel = nullptr) : backend_(backend) { backend.Enter(kernel); }
  ~Turn() { backend_.Leave(); }

 private:
  Backend& backend_;
};

const Kernels& CpuKernels();
Backend& CpuBackend();

// The current context's.
Backend& ActiveBackend();

}  // namespace doppio::cudamatrix
