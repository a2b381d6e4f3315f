#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/pool.h"
#include "nnet3/model/streaming.h"
#include "nnet3/plan/executor.h"

namespace doppio::nnet3 {

// What StreamingNetwork does, for any number of streams. They share this, and each has a State.
class ChunkedNetwork : Pinned {
 public:
  struct State {
    size_t step = 0;  // The first chunks have plans of their own.

    // For each output but the first of the step that ran last. It goes back to the network, which must outlive it.
    Pool<std::vector<CuMatrix>>::Lease kept;
  };
  struct Chunk {
    State* state;
    const Matrix* frames;
    std::span<const float> ivector;
  };

  ChunkedNetwork(const Nnet& nnet, const StreamingOptions& options);

  // For making an Executor.
  const FrozenNnet& frozen() const { return *frozen_; }

  int32_t LeftContext() const { return -steps_.front().inputs[0].times.front(); }
  int32_t FramesWanted(const State& state) const {
    return static_cast<int32_t>(steps_[state.step].inputs[0].times.size());
  }

  // For chunks at the same step. The outputs have a sequence for each, and are the executor's.
  ConstCuSubMatrix Advance(Executor& executor, std::span<const Chunk> chunks) const;

 private:
  static void Load(const Chunk& chunk, int32_t sequence, const Executor& executor);
  static void Keep(const Executor& executor, int32_t sequence, State& state);

  Nnet nnet_;
  std::optional<FrozenNnet> frozen_;
  std::vector<Request> steps_;         // The last one repeats for ever.
  Pool<std::vector<CuMatrix>> spare_;  // Freeing memory makes the host wait for a GPU.
};

}  // namespace doppio::nnet3
