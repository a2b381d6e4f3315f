// Sums over the ranks of a distributed job, in place, in device memory. Every rank makes the same calls in the same
// order, and all get the same bits.
#pragma once

#include "cudamatrix/views.h"

namespace doppio::cudamatrix {

class Collectives {
 public:
  virtual ~Collectives() = default;

  // Later kernels see the result.
  virtual void Sum(CuSums values) = 0;

  // Goes on beside later kernels, which must leave the values alone until FinishSums.
  virtual void BeginSum(CuSubVector values) = 0;
  virtual void FinishSums() = 0;

  // Lets begun sums advance, where they need the host for that.
  virtual void Progress() {}
};

// All that a network needs of the other ranks.
class RankSums : public Collectives {
 public:
  virtual double SumOnHost(double value) = 0;
};

}  // namespace doppio::cudamatrix
