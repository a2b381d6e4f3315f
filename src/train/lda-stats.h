// The statistics from which Kaldi's nnet-get-feature-transform estimates a network's fixed input transform.
#pragma once

#include <cstdint>

#include "base/random.h"
#include "io/matrix.h"
#include "io/table-values.h"
#include "io/writer.h"

namespace doppio::train {

class LdaStats {
 public:
  // A weight w below rand_prune becomes rand_prune with probability w / rand_prune, and else 0, which saves time.
  explicit LdaStats(float rand_prune) : rand_prune_(rand_prune) {}

  // One list of classes and weights for each row of features.
  void Add(const Matrix& features, const io::Posterior& classes, int32_t num_classes);

  friend void Write(Writer& out, const LdaStats& stats);

 private:
  double Pruned(double weight);

  float rand_prune_;
  Random random_{0};
  DoubleVector counts_;
  DoubleMatrix sums_;     // By class.
  DoubleMatrix scatter_;  // The lower triangle of the sum of x x^T.
};

}  // namespace doppio::train
