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

  // Multiplies the gradient by (I - P) along its axis of size D, and returns gamma. Unless frozen, some calls also
  // begin an update, which has no effect on this call.
  float Apply(const Samples& samples, bool frozen, Axis axis, CuSubMatrix gradient, Arena& scratch);

  // Completes a begun update. It is small, serial work, so the trainer does it for all components side by side.
  void FinishUpdate();

 private:
  struct Projection {
    double squares = 0;       // |X|^2
    DoubleVector along = {};  // |X q_i|^2
  };

  void Start(const Samples& samples, Arena& scratch);
  const Projection& Project(const Samples& samples, bool update, Arena& scratch);
  void RefreshDamping();

  int32_t dim_;
  NaturalGradientOptions options_;
  int64_t calls_ = 0;

  CuMatrix basis_;         // Q
  DoubleVector spectrum_;  // d
  double floor_ = 0;       // rho
  DoubleVector damping_;   // e
  CuMatrix damped_basis_;  // diag(e) Q

  Projection projection_;
  CuMatrix moment_;           // (X Q^T)^T X of a begun update.
  int64_t moment_count_ = 0;  // Its N, or 0 if none is begun.
};

}  // namespace doppio
