#pragma once

#include <vector>

#include "nnet3/component/updatable-component.h"

namespace doppio::nnet3 {

// Gathers the rows that one preconditioner sees in a minibatch. The views must outlive it.
class RowTerms {
 public:
  void Add(ConstCuSubMatrix rows, RowMask mask);
  void AddProduct(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask, Arena& scratch);

  // Applies gradient.preconditioners[which], if there are any, and returns the factor that the result still lacks.
  Factor Precondition(Gradient& gradient, size_t which, Preconditioner::Axis axis, CuSubMatrix plain,
                      Arena& scratch) const;

  // For parameters whose gradient is the sum of the rows: adds that, preconditioned and scaled, to `target`.
  void AddSumTo(Gradient& gradient, size_t which, CuSubVector target, Arena& scratch) const;

 private:
  std::vector<ConstCuSubMatrix> rows_;
  std::vector<RowMask> masks_;
};

}  // namespace doppio::nnet3
