// Runs the threads of a block as fibers. A fiber takes one thread after another, until one has to wait at a barrier.
// Fibers are started with setcontext but switched with _longjmp, which makes no system call.

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csetjmp>
#include <cstddef>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "cudamatrix/cuda/runtime.h"
#include "emulator/device-code.h"
#include "emulator/emulator.h"

// NOLINTBEGIN(readability-identifier-naming)
uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;
// NOLINTEND(readability-identifier-naming)

constexpr size_t kSharedDoubles = (size_t{48} << 10) / sizeof(double);
constexpr size_t kSharedGuard = 64;

namespace doppio::cuda {
alignas(16) double shared_memory[kSharedDoubles + kSharedGuard];
}  // namespace doppio::cuda

namespace doppio::emulator {
namespace {

constexpr uint32_t kWarp = 32;
constexpr uint32_t kMostThreads = 1024;

struct Fiber {
  std::jmp_buf registers;
  bool started = false;
  uint32_t thread = 0;
};

struct Barrier {
  uint32_t alive = 0;
  bool vote = false;
  bool outcome = false;  // Of the last vote.
  std::vector<Fiber*> waiting;
};

class Scheduler {
 public:
  void RunBlock(const std::function<void()>& body, bool descending) {
    body_ = &body;
    descending_ = descending;
    count_ = block_.alive = blockDim.x * blockDim.y * blockDim.z;
    for (uint32_t first = 0; first < count_; first += kWarp)
      warps_[first / kWarp].alive = std::min(kWarp, count_ - first);
    started_ = 0;
    Yield();
    if (block_.alive != 0) Fault("the threads of a block wait at different barriers");
  }

  void Describe(dim3 threads) {
    for (uint32_t z = 0, i = 0; z < threads.z; ++z) {
      for (uint32_t y = 0; y < threads.y; ++y) {
        for (uint32_t x = 0; x < threads.x; ++x) indexes_[i++] = {x, y, z};
      }
    }
  }

  bool SyncBlock(bool vote) {
    block_.vote |= vote;
    Wait(block_);
    return block_.outcome;
  }

  void SyncWarp() { Wait(warps_[current_->thread / kWarp]); }

  // Two sets of slots take turns, so one barrier is enough.
  uint64_t Shuffle(uint64_t bits, int lane_xor) {
    const uint32_t thread = current_->thread;
    if (warps_[thread / kWarp].alive != kWarp) Fault("a shuffle names a lane that has exited");
    std::array<uint64_t, kMostThreads>& slots = slots_[shuffles_[thread]++ % 2];
    slots[thread] = bits;
    SyncWarp();
    return slots[thread ^ lane_xor];
  }

  [[noreturn]] void Work() {
    while (true) {
      while (started_ < count_ && ready_.empty()) {
        const uint32_t thread = descending_ ? count_ - ++started_ : started_++;
        current_->thread = thread;
        shuffles_[thread] = 0;
        threadIdx = indexes_[thread];
        (*body_)();
        Leave(block_);
        Leave(warps_[thread / kWarp]);
      }
      idle_.push_back(current_);
      Yield();
    }
  }

 private:
  void Release(Barrier& barrier) {
    ready_.insert(ready_.end(), barrier.waiting.begin(), barrier.waiting.end());
    barrier.waiting.clear();
    barrier.outcome = std::exchange(barrier.vote, false);
  }

  void Leave(Barrier& barrier) {
    if (--barrier.alive == barrier.waiting.size()) Release(barrier);
  }

  void Wait(Barrier& barrier) {
    barrier.waiting.push_back(current_);
    if (barrier.waiting.size() == barrier.alive) Release(barrier);
    Yield();
    threadIdx = indexes_[current_->thread];
  }

  Fiber* Next() {
    Fiber* next = &host_;
    if (!ready_.empty()) {
      next = ready_.front();
      ready_.pop_front();
    } else if (started_ < count_) {
      if (idle_.empty()) idle_.push_back(new Fiber);
      next = idle_.back();
      idle_.pop_back();
    }
    return next;
  }

  [[gnu::noinline]] static void Enter(Fiber* fiber);

  [[gnu::noinline]] void Yield() {
    Fiber* const from = current_;
    current_ = Next();
    if (current_ != from && _setjmp(from->registers) == 0) Enter(current_);
  }

  const std::function<void()>* body_ = nullptr;
  bool descending_ = false;
  uint32_t count_ = 0;
  uint32_t started_ = 0;
  std::array<uint3, kMostThreads> indexes_{};
  Barrier block_;
  std::array<Barrier, kMostThreads / kWarp> warps_;
  std::array<std::array<uint64_t, kMostThreads>, 2> slots_{};
  std::array<uint32_t, kMostThreads> shuffles_{};

  Fiber host_{.started = true};
  Fiber* current_ = &host_;
  std::deque<Fiber*> ready_;
  std::vector<Fiber*> idle_;
};

Scheduler& scheduler = *new Scheduler;

void Scheduler::Enter(Fiber* fiber) {
  if (fiber->started) _longjmp(fiber->registers, 1);
  fiber->started = true;
  constexpr size_t kStackBytes = size_t{64} << 10;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = new std::byte[kStackBytes], .ss_size = kStackBytes};
  makecontext(
      &context, [] { scheduler.Work(); }, 0);
  setcontext(&context);
}

void RunGrid(dim3 blocks, dim3 threads, size_t shared_bytes, const std::function<void()>& body) {
  static bool descending = false;
  descending = !descending;
  gridDim = blocks;
  blockDim = threads;
  scheduler.Describe(threads);
  double* const guard = cuda::shared_memory + (shared_bytes + sizeof(double) - 1) / sizeof(double);
  const uint64_t count = uint64_t{blocks.x} * blocks.y * blocks.z;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t block = descending ? count - 1 - i : i;
    blockIdx = {static_cast<uint32_t>(block % blocks.x), static_cast<uint32_t>(block / blocks.x % blocks.y),
                static_cast<uint32_t>(block / blocks.x / blocks.y)};
    std::memset(cuda::shared_memory, 0xFF, (guard + kSharedGuard - cuda::shared_memory) * sizeof(double));
    scheduler.RunBlock(body, descending);
    if (!std::all_of(guard, guard + kSharedGuard, [](double value) { return std::isnan(value); })) {
      Fault("a kernel wrote beyond its shared memory");
    }
  }
}

}  // namespace

uint64_t Shuffle(unsigned mask, uint64_t bits, int lane_xor) {
  if (mask != 0xFFFFFFFF || lane_xor < 0 || lane_xor >= static_cast<int>(kWarp))
    Fault("a shuffle is not of a whole warp");
  return scheduler.Shuffle(bits, lane_xor);
}

}  // namespace doppio::emulator

// Every kernel of the back end takes one pointer.
cudaError_t cudaLaunchKernel(const void* function, dim3 blocks, dim3 threads, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  namespace em = doppio::emulator;
  const uint64_t per_block = uint64_t{threads.x} * threads.y * threads.z;
  if (per_block == 0 || per_block > em::kMostThreads || threads.z > 64 || blocks.x == 0 || blocks.x > INT32_MAX ||
      blocks.y == 0 || blocks.y > 65535 || blocks.z == 0 || blocks.z > 65535) {
    return cudaErrorInvalidConfiguration;
  }
  if (shared_bytes > kSharedDoubles * sizeof(double)) return cudaErrorInvalidValue;
  const auto* list = *static_cast<const doppio::cuda::JobList* const*>(arguments[0]);
  if (!em::IsDeviceRange(list, sizeof *list)) em::Fault("a kernel's jobs are not on the card");
  const auto kernel = reinterpret_cast<void (*)(const doppio::cuda::JobList*)>(const_cast<void*>(function));
  em::EnqueueKernel(stream, [=] { em::RunGrid(blocks, threads, shared_bytes, [=] { kernel(list); }); });
  return cudaSuccess;
}

void __syncthreads() { doppio::emulator::scheduler.SyncBlock(false); }
int __syncthreads_or(int predicate) { return doppio::emulator::scheduler.SyncBlock(predicate != 0) ? 1 : 0; }
void __syncwarp() { doppio::emulator::scheduler.SyncWarp(); }
