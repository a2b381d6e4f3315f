// Online natural gradient (Povey, Zhang and Khudanpur, 2015).
//
// A preconditioner follows the covariance of a stream of D-dimensional rows X as F = Q^T diag(d) Q + rho I, with R
// orthonormal rows in Q. Preconditioning X means gamma * X (I - P), where P = Q^T diag(e) Q damps the directions of
// large variance and gamma restores the norm.
//
// A gradient is linear in X, so (I - P) is applied to the finished gradient, not to the rows. Only X Q^T, which gives
// gamma, and the periodic update of Q then cost anything per row.
#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/memory.h"
#include "cudamatrix/subspace.h"
#include "nnet3/component/shard.h"

namespace doppio {

struct NaturalGradientOptions {
  int32_t rank = 0;
  float alpha = 4;
  float num_samples_history = 2000;
  int32_t update_period = 4;
};

// The rows of one call, in any number of blocks.
struct Samples {
  struct Block {
    Spliced pieces;
    RowMask mask;
  };

  std::span<const Block> blocks;
  bool ones = false;  // Whether X has a last column of ones, for a bias.
  int64_t count = 0;  // N, which may include zero rows that no block holds.
};

class Preconditioner {
 public:
  enum class Axis { kRows, kCols };

  Preconditioner(int32_t dim, NaturalGradientOptions options);

  // Multiplies the gradient by (I - P) along its axis of size D, and returns gamma, which holds until the next call.
  // Unless frozen, some calls also begin an update, which has no effect on this call.
  Factor Apply(Samples samples, bool frozen, Axis axis, CuSubMatrix gradient, Arena& scratch);

  // With a split minibatch, the next calls follow the rows of all ranks. Each applies the same P and gamma to its part
  // of the gradient, so the parts add up to what one process would get.
  void set_shard(const Shard& shard) { shard_ = shard; }

  // Completes the begun updates. Each is small, serial work, so the trainer does those of all components side by side.
  static void FinishUpdates(std::span<Preconditioner* const> preconditioners);

 private:
  // `room` holds X Q^T of one block at a time.
  void Start(const Samples& samples, CuSubVector room, Arena& scratch);
  void Project(const Samples& samples, bool update, CuSubVector room, Arena& scratch);
  void FinishUpdate();
  Subspace View();
  SubspaceStep Step() const;

  int32_t dim_;
  NaturalGradientOptions options_;
  Shard shard_;
  int64_t calls_ = 0;

  CuMatrix wide_;  // Three frames of R x D.
  CuMatrix rotation_;
  CuArray<double> doubles_;
  CuArray<Subspace::Scalars> scalars_;
  int64_t moment_count_ = 0;  // N of a begun update, or 0 if none is begun.
};

}  // namespace doppio
