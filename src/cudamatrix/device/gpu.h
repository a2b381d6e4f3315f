// A card, as the CUDA module presents it. device.h opens one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cudamatrix/device.h"
#include "cudamatrix/device/backend.h"
#include "cudamatrix/device/collectives.h"

namespace doppio::cudamatrix {

// Since the card was opened.
struct GpuCounts {
  int64_t kernels = 0;      // That the card was given. A call to cuBLAS or cuDNN counts as one.
  int64_t submissions = 0;  // Launches, copies and library calls by the host. A graph counts as one.
  int64_t captures = 0;
  int64_t convolutions = 0;
  int64_t waits = 0;  // Times that the host waited for the card.
  int64_t allocations = 0;
  int64_t bytes_held = 0;
  int64_t most_bytes_held = 0;
  int64_t scratch_bytes = 0;  // What kernels and cuDNN have needed beside their operands, since Configure.
};

// How one product of a layer with several time offsets ran.
struct LayerPath {
  std::string layer;
  std::string product;  // As "forward 2x1536->160".
  bool on_cudnn = false;
  std::string reason;
};

class Gpu : public Backend {
 public:
  using Backend::Backend;

  bool Has(Precision precision) const override { return precision != Precision::kInt8; }

  // The name and compute capability, and the versions of the driver and libraries.
  virtual std::string Describe() const = 0;

  // CUDA's number of the card.
  virtual int32_t index() const = 0;

  virtual int64_t MemoryBytes() const = 0;

  // That this process can see.
  virtual int32_t NumCards() const = 0;

  // Joins the cards of all the ranks of a job, by NCCL. Every rank calls it at the same point.
  using Broadcast = FunctionRef<void(std::span<std::byte>)>;
  virtual std::unique_ptr<Collectives> Connect(int32_t rank, int32_t size, Broadcast from_rank_0) = 0;

  // Also forgets the paths and the graphs.
  virtual void Configure(const GpuOptions& options) = 0;

  // See strands.h.
  virtual void JoinStrands() = 0;
  virtual void Submit(const char* phase) = 0;

  virtual void Synchronize() = 0;
  virtual GpuCounts Counts() = 0;
  virtual std::vector<LayerPath> Paths() = 0;
};

// Negative for none. Without either, it is the card with the most free memory.
struct CardChoice {
  int32_t index = -1;
  int32_t local_rank = -1;  // Stands for the index, unless the launcher shows each rank only its own card.
};

enum class GpuAbsence { kNoCard, kBusy };

}  // namespace doppio::cudamatrix

// The module's entry point. It returns null, with the reason, if there is no card or other processes hold them all, and
// throws an Error if a card fails.
extern "C" doppio::cudamatrix::Gpu* DoppioOpenGpu(doppio::cudamatrix::CardChoice choice,
                                                  doppio::cudamatrix::GpuAbsence* absence);
