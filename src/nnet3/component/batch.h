// What a component may know about the rows of one call.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/random.h"
#include "cudamatrix/views.h"
#include "nnet3/component/shard.h"

namespace doppio {

// The branches of a training step that are taken at random, as in Kaldi.
enum class Coin : uint8_t { kStoreStats, kStoreDerivStats, kSelfRepair, kConstraint, kOutOfRangePenalty };

// For comparing two trainers step by step, every coin can be fixed: to true if its bit is set, else to false.
struct Coins {
  std::optional<uint32_t> fixed;

  static constexpr uint32_t Bit(Coin coin) { return 1U << static_cast<uint32_t>(coin); }

  bool Toss(Coin coin, float probability, RandomStream random) const {
    if (fixed) return (*fixed & Bit(coin)) != 0;
    return random.Fork("coin").Uniform(static_cast<uint64_t>(coin)) < probability;
  }
};

struct Batch {
  int32_t sequences = 0;
  std::span<const int32_t> times;  // Of the output frames, ascending, in host memory.
  RowMask mask;
  int32_t x = 0;  // The third index, which all the rows share.

  // These differ from the above only for a component that reads a window.
  std::span<const int32_t> input_times;
  RowMask input_mask;

  RandomStream random;  // Different for each step and node, and the same on all ranks.
  Coins coins;
  bool store_stats = false;
  bool update_running_stats = false;  // True in one pass of each training step.

  Shard shard;

  RandomStream RandomForMasks() const { return shard.first == 0 ? random : random.Fork("shard").Fork(shard.first); }
  bool Toss(Coin coin, float probability) const { return coins.Toss(coin, probability, random); }
  Shape OutputShape(int32_t cols) const { return {static_cast<int32_t>(times.size()), sequences, cols}; }
  int64_t ValidRows() const { return mask.CountIn(OutputShape(1)); }
};

}  // namespace doppio
