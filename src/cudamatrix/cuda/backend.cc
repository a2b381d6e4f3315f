// The open card: its stream, its memory and its copies. One thread at a time asks it for work.

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/cuda/blas.h"
#include "cudamatrix/cuda/card.h"
#include "cudamatrix/cuda/convolution.h"
#include "cudamatrix/cuda/cudnn-calls.h"
#include "cudamatrix/cuda/nccl-sums.h"
#include "cudamatrix/cuda/resources.h"
#include "cudamatrix/device.h"
#include "cudamatrix/device/report.h"
#include "cudamatrix/elementwise.h"

namespace doppio::cuda {
namespace {

template <typename Body>
void ForEachRow(Shape shape, Body body) {
  for (int32_t f = 0; f < shape.frames; ++f) {
    for (int32_t n = 0; n < shape.sequences; ++n) body(f, n);
  }
}

void CopyOnHost(MatrixView<const float> from, MatrixView<float> to) {
  ForEachRow(to.shape(), [&](int32_t f, int32_t n) { std::copy_n(from.Row(f, n), to.cols(), to.Row(f, n)); });
}

class Card final : public cudamatrix::Gpu {
 public:
  explicit Card(int32_t index) : cudamatrix::Gpu(CudaKernels()), index_(index) {}

  void Enter(const char* kernel) override {
    mutex_.lock();
    if (depth_++ == 0) kernel_ = kernel;
    thread_local bool is_current = false;  // The runtime keeps the current card for each thread.
    if (is_current) return;
    const cudaError_t status = cudaSetDevice(index_);
    is_current = status == cudaSuccess;
    if (!is_current) Leave();
    Check(status, "cudaSetDevice");
  }

  void Leave() noexcept override {
    if (--depth_ == 0) kernel_ = nullptr;
    mutex_.unlock();
  }

  std::byte* Allocate(size_t size) override {
    const cudamatrix::Turn turn(*this);
    std::byte* const data = AllocateRaw(size);
    Check(cudaMemsetAsync(data, 0, size, stream_), "cudaMemsetAsync");
    return data;
  }

  // A destructor cannot report a failure, and need not: the card then fails every later call as well.
  void Free(std::byte* data, size_t size) noexcept override {
    const std::lock_guard lock(mutex_);
    ++counts_.waits;
    counts_.bytes_held -= static_cast<int64_t>(size);
    cudaError_t status = cudaSetDevice(index_);
    if (status == cudaSuccess) status = cudaStreamSynchronize(stream_);
    if (status == cudaSuccess) status = cudaFree(data);
    if (status != cudaSuccess) VLog(1, "Cannot free GPU memory: {}", cudaGetErrorString(status));
  }

  void CopyBytes(const void* from, void* to, size_t size) override {
    const cudamatrix::Turn turn(*this);
    Check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream_), "cudaMemcpyAsync");
  }

  void UploadBytes(const void* host, void* device, size_t size) override {
    const cudamatrix::Turn turn(*this);
    if (!uploader_) uploader_.emplace(AllocateRaw(Uploader::kRingBytes));
    uploader_->Upload(static_cast<const std::byte*>(host), static_cast<std::byte*>(device), size);
  }

  // A copy to memory that is not pinned is complete when its call returns, so it overlaps nothing.
  void DownloadBytes(const void* device, void* host, size_t size, FunctionRef<void()> meanwhile) override {
    const cudamatrix::Turn turn(*this);
    const bool pinned = size <= kLandingBytes && depth_ == 1;
    Check(cudaMemcpyAsync(pinned ? landing_ : host, device, size, cudaMemcpyDeviceToHost, stream_), "cudaMemcpyAsync");
    Check(cudaEventRecord(landed_, stream_), "cudaEventRecord");
    meanwhile();
    ++counts_.waits;
    Check(cudaEventSynchronize(landed_), "cudaEventSynchronize");
    if (pinned) std::memcpy(host, landing_, size);
  }

  void Upload(MatrixView<const float> host, CuSubMatrix device) override {
    const cudamatrix::Turn turn(*this);
    if (!IsPacked(host)) {
      packed_.resize(host.shape().size());
      CopyOnHost(host, {packed_.data(), host.shape()});
    }
    const CuSubMatrix packed = IsPacked(device) ? device : ScratchMatrix(Scratch::kResult, device.shape());
    UploadBytes(IsPacked(host) ? host.data() : packed_.data(), packed.data(), device.shape().size() * sizeof(float));
    Copy(packed, device);
  }

  void Download(ConstCuSubMatrix device, MatrixView<float> host) override {
    const std::lock_guard lock(mutex_);
    if (!IsPacked(device)) {
      const cudamatrix::Turn turn(*this);
      const CuSubMatrix packed = ScratchMatrix(Scratch::kResult, device.shape());
      Copy(device, packed);
      device = packed;
    }
    if (!IsPacked(host)) packed_.resize(host.shape().size());
    DownloadBytes(device.data(), IsPacked(host) ? host.data() : packed_.data(), host.shape().size() * sizeof(float),
                  [] {});
    if (!IsPacked(host)) CopyOnHost({packed_.data(), host.shape()}, host);
  }

  std::string Describe() const override {
    cudaDeviceProp properties{};
    Check(cudaGetDeviceProperties(&properties, index_), "cudaGetDeviceProperties");
    int driver = 0;
    Check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    return fmt::format("{} (sm_{}{}, {}; driver for CUDA {}.{}, {}, {})", std::string_view(properties.name),
                       properties.major, properties.minor, FormatBytes(static_cast<double>(properties.totalGlobalMem)),
                       driver / 1000, driver % 1000 / 10, BlasVersion(), CudnnVersion());
  }

  int32_t index() const override { return index_; }

  int32_t NumCards() const override {
    int count = 0;
    Check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    return count;
  }

  std::unique_ptr<cudamatrix::Collectives> Connect(int32_t rank, int32_t size, Broadcast from_rank_0) override {
    return ConnectByNccl(*this, rank, size, from_rank_0);
  }

  void Configure(const GpuOptions& options) override {
    const cudamatrix::Turn turn(*this);
    options_ = options;
    ForgetPaths();
    scratch_needed_ = {};
    counts_.scratch_bytes = 0;
  }

  void Synchronize() override {
    const cudamatrix::Turn turn(*this);
    ++counts_.waits;
    Check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

  cudamatrix::GpuCounts Counts() override {
    const cudamatrix::Turn turn(*this);
    return counts_;
  }

  std::vector<cudamatrix::LayerPath> Paths() override {
    const cudamatrix::Turn turn(*this);
    return PathsTaken();
  }

  std::byte* ScratchBytes(Scratch which, size_t size) {
    size_t& needed = scratch_needed_[static_cast<size_t>(which)];
    counts_.scratch_bytes += static_cast<int64_t>(std::max(size, needed) - needed);
    needed = std::max(size, needed);
    std::span<std::byte>& buffer = scratch_[static_cast<size_t>(which)];
    if (size <= buffer.size()) return buffer.data();
    if (!buffer.empty()) Free(buffer.data(), buffer.size());
    buffer = {};
    buffer = {AllocateRaw(size), size};
    return buffer.data();
  }

  cudaStream_t stream() const { return stream_; }
  const char* kernel() const { return kernel_; }
  const GpuOptions& options() const { return options_; }
  cudamatrix::GpuCounts& counts() { return counts_; }

 private:
  static constexpr size_t kLandingBytes = size_t{16} << 20;

  std::byte* AllocateRaw(size_t size) {
    void* data = nullptr;
    const cudaError_t status = cudaMalloc(&data, size);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());  // Clears it.
      throw cudamatrix::OutOfGpuMemory(size, FreeBytes(), counts_.bytes_held);
    }
    Check(status, "cudaMalloc");
    ++counts_.allocations;
    counts_.bytes_held += static_cast<int64_t>(size);
    counts_.most_bytes_held = std::max(counts_.most_bytes_held, counts_.bytes_held);
    return static_cast<std::byte*>(data);
  }

  int32_t index_;
  cudaStream_t stream_ = NewStream();
  std::byte* landing_ = NewPinned(kLandingBytes);  // For downloads.
  cudaEvent_t landed_ = NewEvent();
  std::optional<Uploader> uploader_;
  std::vector<float> packed_;
  std::array<std::span<std::byte>, static_cast<size_t>(Scratch::kCount)> scratch_;
  std::array<size_t, static_cast<size_t>(Scratch::kCount)> scratch_needed_{};

  std::recursive_mutex mutex_;
  int32_t depth_ = 0;
  const char* kernel_ = nullptr;
  GpuOptions options_;
  cudamatrix::GpuCounts counts_;
};

Card* card = nullptr;  // Never destroyed, since static objects may hold its memory.

}  // namespace

void FailIn(const char* call, const char* reason) {
  const char* kernel = card != nullptr ? card->kernel() : nullptr;
  Fail(ErrorKind::kDevice, "the GPU failed in {}{}: {}", call,
       kernel != nullptr ? fmt::format(", at or before {}", kernel) : "", reason);
}

void Check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) FailIn(call, cudaGetErrorString(status));
}

cudaStream_t Stream() { return card->stream(); }
const GpuOptions& Options() { return card->options(); }
cudamatrix::GpuCounts& Counts() { return card->counts(); }
std::byte* ScratchBytes(Scratch which, size_t size) { return card->ScratchBytes(which, size); }

float MillisecondsOf(FunctionRef<void()> body) {
  static const std::array<cudaEvent_t, 2> events{NewEvent(cudaEventDefault), NewEvent(cudaEventDefault)};
  Check(cudaEventRecord(events[0], Stream()), "cudaEventRecord");
  body();
  Check(cudaEventRecord(events[1], Stream()), "cudaEventRecord");
  ++Counts().waits;
  Check(cudaEventSynchronize(events[1]), "cudaEventSynchronize");
  float milliseconds = 0;
  Check(cudaEventElapsedTime(&milliseconds, events[0], events[1]), "cudaEventElapsedTime");
  return milliseconds;
}

}  // namespace doppio::cuda

doppio::cudamatrix::Gpu* DoppioOpenGpu(doppio::cudamatrix::CardChoice choice, doppio::cudamatrix::GpuAbsence* absence) {
  using doppio::cuda::card;
  if (card != nullptr) return card;
  const std::optional<int32_t> claimed = doppio::cuda::ClaimCard(choice, *absence);
  if (claimed) card = new doppio::cuda::Card(*claimed);
  return card;
}
