// The open card: its stream, its memory and its copies. One thread at a time asks it for work.

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/cuda/blas-calls.h"
#include "cudamatrix/cuda/card.h"
#include "cudamatrix/cuda/convolution.h"
#include "cudamatrix/cuda/cudnn-calls.h"
#include "cudamatrix/cuda/device-calls.h"
#include "cudamatrix/cuda/nccl-sums.h"
#include "cudamatrix/cuda/queue.h"
#include "cudamatrix/cuda/resources.h"
#include "cudamatrix/device.h"
#include "cudamatrix/device/report.h"
#include "cudamatrix/device/strands.h"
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
    if (kernel != nullptr && MadeCurrent()) return;  // A kernel only joins the queue.
    const cudaError_t status = cudaSetDevice(index_);
    MadeCurrent() = status == cudaSuccess;
    if (!MadeCurrent()) Leave();
    Check(status, "cudaSetDevice");
  }

  void Leave() noexcept override {
    if (--depth_ == 0) kernel_ = nullptr;
    mutex_.unlock();
  }

  std::byte* Allocate(size_t size) override {
    const cudamatrix::Turn turn(*this);
    std::byte* const data = AllocateRaw(size);
    ++counts_.submissions;  // Nothing in the queue knows of this memory, so it need not go first.
    Check(cudaMemsetAsync(data, 0, size, stream_), "cudaMemsetAsync");
    return data;
  }

  // A destructor cannot report a failure. It need not, since the card or the queue then fails every later call.
  void Free(std::byte* data, size_t size) noexcept override {
    const std::lock_guard lock(mutex_);
    counts_.bytes_held -= static_cast<int64_t>(size);
    try {
      Synchronize();
      queue_.ForgetGraphsOf({data, size});
      Check(cudaFree(data), "cudaFree");
    } catch (const std::exception& error) {
      VLog(1, "Cannot free GPU memory: {}", error.what());
    }
  }

  void CopyBytes(const void* from, void* to, size_t size) override {
    const cudamatrix::Turn turn(*this);
    queue_.Submit(nullptr);
    ++counts_.submissions;
    Check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream_), "cudaMemcpyAsync");
  }

  void UploadBytes(const void* host, void* device, size_t size) override {
    const cudamatrix::Turn turn(*this);
    for (size_t done = 0; done < size; done += Queue::kLongestRun) {
      const std::span run(static_cast<const std::byte*>(host) + done, std::min(size - done, Queue::kLongestRun));
      MoveBytes(queue_.Carry(run), static_cast<std::byte*>(device) + done, run.size());
    }
  }

  // A kernel writes a few bytes to pinned memory itself, as a part of its batch. A copy to memory that is not pinned is
  // complete when its call returns, so it overlaps nothing.
  void DownloadBytes(const void* device, void* host, size_t size, FunctionRef<void()> meanwhile) override {
    constexpr size_t kFewBytes = size_t{64} << 10;
    const cudamatrix::Turn turn(*this);
    const bool pinned = size <= kLandingBytes && depth_ == 1;
    const bool by_kernel = pinned && size <= kFewBytes;
    queue_.JoinStrands();
    if (by_kernel) MoveBytes(device, landing_, size);
    queue_.Submit(cudamatrix::CurrentPhase());
    if (!by_kernel) {
      ++counts_.submissions;
      Check(cudaMemcpyAsync(pinned ? landing_ : host, device, size, cudaMemcpyDeviceToHost, stream_),
            "cudaMemcpyAsync");
    }
    Check(cudaEventRecord(landed_, stream_), "cudaEventRecord");
    meanwhile();
    queue_.Submit(cudamatrix::CurrentPhase());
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
                       driver / 1000, driver % 1000 / 10, BlasVersion(),
                       options_.cudnn == CudnnUse::kNever ? "cuDNN off" : CudnnVersion());
  }

  int32_t index() const override { return index_; }

  int64_t MemoryBytes() const override { return memory_bytes_; }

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
    ForgetBlasPlans();
    queue_.UseGraphs(options.graphs);
    for (auto& [key, scratch] : scratch_) scratch.needed = 0;
    counts_.scratch_bytes = 0;
  }

  void JoinStrands() override {
    const std::lock_guard lock(mutex_);
    queue_.JoinStrands();
  }

  void Submit(const char* phase) override {
    const cudamatrix::Turn turn(*this);
    queue_.Submit(phase);
  }

  void Synchronize() override {
    const cudamatrix::Turn turn(*this);
    queue_.Submit(nullptr);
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
    auto& [buffer, needed] = scratch_[{which < Scratch::kTrial ? cudamatrix::CurrentStrand() : -1, which}];
    if (which != Scratch::kBlasWorkspace)
      counts_.scratch_bytes += static_cast<int64_t>(std::max(size, needed) - needed);
    needed = std::max(size, needed);
    if (size <= buffer.size()) return buffer.data();
    if (!buffer.empty()) Free(buffer.data(), buffer.size());
    buffer = {};
    buffer = {which == Scratch::kArrivals ? Allocate(size) : AllocateRaw(size), size};
    return buffer.data();
  }

  cudaStream_t stream() const { return stream_; }
  Queue& queue() { return queue_; }
  const char* kernel() const { return queue_.issuing() != nullptr ? queue_.issuing() : kernel_; }
  const GpuOptions& options() const { return options_; }
  cudamatrix::GpuCounts& counts() { return counts_; }

 private:
  static constexpr size_t kLandingBytes = size_t{16} << 20;

  struct ScratchBuffer {
    std::span<std::byte> buffer;
    size_t needed = 0;
  };

  // The runtime keeps the current card for each thread, and the program may change it between our calls.
  static bool& MadeCurrent() {
    thread_local bool made = false;
    return made;
  }

  std::byte* AllocateRaw(size_t size) {
    void* data = nullptr;
    Check(cudaSetDevice(index_), "cudaSetDevice");
    const cudaError_t status = cudaMalloc(&data, size);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());  // Clears it.
      throw cudamatrix::OutOfGpuMemory(size, MemoryOfCard().free, counts_.bytes_held);
    }
    Check(status, "cudaMalloc");
    ++counts_.allocations;
    counts_.bytes_held += static_cast<int64_t>(size);
    counts_.most_bytes_held = std::max(counts_.most_bytes_held, counts_.bytes_held);
    return static_cast<std::byte*>(data);
  }

  int32_t index_;
  int64_t memory_bytes_ = static_cast<int64_t>(MemoryOfCard().total);
  cudaStream_t stream_ = NewStream();
  std::byte* landing_ = NewPinned(kLandingBytes);  // For downloads.
  cudaEvent_t landed_ = NewEvent();
  std::vector<float> packed_;
  std::map<std::pair<int32_t, Scratch>, ScratchBuffer> scratch_;  // By strand.

  std::recursive_mutex mutex_;
  int32_t depth_ = 0;
  const char* kernel_ = nullptr;
  GpuOptions options_;
  cudamatrix::GpuCounts counts_;
  Queue queue_{index_, AllocateRaw(Packets::kDeviceBytes)};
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
void SubmitQueued() { card->queue().Submit(nullptr); }
void QueueCall(LibraryCall call) { card->queue().Add(card->kernel(), std::move(call)); }

void QueueJob(EntryPoint kernel, std::span<const std::byte> body, uint32_t blocks, Footprint footprint) {
  card->queue().Add(card->kernel(), kernel, body, blocks, footprint);
}

const GpuOptions& Options() { return card->options(); }
cudamatrix::GpuCounts& Counts() { return card->counts(); }
std::byte* ScratchBytes(Scratch which, size_t size) { return card->ScratchBytes(which, size); }

float MillisecondsOf(FunctionRef<void()> body) {
  static const std::array<cudaEvent_t, 2> events{NewEvent(cudaEventDefault), NewEvent(cudaEventDefault)};
  SubmitQueued();
  Check(cudaEventRecord(events[0], Stream()), "cudaEventRecord");
  body();
  SubmitQueued();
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
  doppio::cuda::BlasVersion();  // Without the library, no card is worth claiming.
  const std::optional<int32_t> claimed = doppio::cuda::ClaimCard(choice, *absence);
  if (claimed) card = new doppio::cuda::Card(*claimed);
  return card;
}
