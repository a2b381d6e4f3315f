#include "cudamatrix/device/strands.h"

#include <utility>

#include "base/threads.h"
#include "cudamatrix/device/gpu.h"

namespace doppio::cudamatrix {
namespace {

thread_local int32_t current_strand = -1;
thread_local const char* current_phase = nullptr;

struct InStrand : Pinned {
  explicit InStrand(int32_t strand) { current_strand = strand; }
  ~InStrand() { current_strand = -1; }
};

}  // namespace

Strands::Strands() : gpu_(current_strand < 0 ? ActiveGpu() : nullptr) {}

void Strands::Run(int32_t strand, FunctionRef<void()> work) {
  if (gpu_ == nullptr) return work();
  const InStrand scope(strand);
  work();
}

void Strands::Join() {
  if (gpu_ != nullptr) gpu_->JoinStrands();
}

void SideBySide(int64_t count, FunctionRef<void(int64_t)> body) {
  if (ActiveGpu() == nullptr) return ParallelForEach(count, body);
  Strands strands;
  for (int32_t i = 0; i < count; ++i) strands.Run(i, [&] { body(i); });
}

int32_t CurrentStrand() { return current_strand; }

Phase::Phase(const char* name) : outer_(std::exchange(current_phase, name)) {}

Phase::~Phase() { current_phase = outer_; }

const char* CurrentPhase() { return current_phase; }

void Submit(const char* phase) {
  if (Gpu* gpu = ActiveGpu()) gpu->Submit(phase);
}

}  // namespace doppio::cudamatrix
