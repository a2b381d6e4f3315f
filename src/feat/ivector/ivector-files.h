// The Gaussians and the subspace of an i-vector extractor, as final.dubm and final.ie hold them.
#pragma once

#include <vector>

#include "io/reader.h"

namespace doppio::feat {

struct DiagonalGmm {
  Vector weights;
  Matrix means_over_variances;  // These two have a row for each Gaussian.
  Matrix inverse_variances;
};

// Gaussian g has the mean M_g y for an i-vector y. The prior of y has the mean (prior_offset, 0, 0, ...) and
// variance 1.
struct IvectorSubspace {
  std::vector<DoubleMatrix> projections;  // M_g
  std::vector<DoubleMatrix> precisions;
  double prior_offset = 0;
};

void Read(Reader& in, DiagonalGmm& gmm);
void Read(Reader& in, IvectorSubspace& subspace);

}  // namespace doppio::feat
