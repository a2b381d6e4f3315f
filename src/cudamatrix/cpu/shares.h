// Divides a product's rows into shares that threads take as they become free, so that a slow core, or one that is
// shared, holds up the others less. Each round gives every thread a share, and leaves a quarter of the rows to the
// later rounds. The shares do not depend on timing, so neither do sums that are added up share by share.
#pragma once

#include <cstdint>

#include "base/function-ref.h"
#include "base/threads.h"

namespace doppio::cpu {

class Shares {
 public:
  static constexpr int kMostRounds = 3;

  // `grain` pays for waking a thread, and `least` for a share of a later round.
  Shares(int64_t count, int64_t grain, int64_t least) : count_(count), threads_(NumPieces(count, grain)) {
    while (threads_ > 1 && rounds_ < kMostRounds && Left(rounds_) >= threads_ * least) ++rounds_;
  }

  int size() const { return rounds_ * threads_; }

  // Calls body(share, begin, end).
  void ForEach(FunctionRef<void(int, int64_t, int64_t)> body) const {
    ParallelForEach(size(), [&](int64_t share) { body(static_cast<int>(share), Begin(share), Begin(share + 1)); });
  }

 private:
  int64_t Left(int64_t round) const { return count_ >> (2 * round); }

  int64_t Begin(int64_t share) const {
    const int64_t round = share / threads_;
    if (round == rounds_) return count_;
    const int64_t taken = Left(round) - (round + 1 < rounds_ ? Left(round + 1) : 0);
    return count_ - Left(round) + taken * (share % threads_) / threads_;
  }

  int64_t count_;
  int threads_;
  int rounds_ = 1;
};

}  // namespace doppio::cpu
