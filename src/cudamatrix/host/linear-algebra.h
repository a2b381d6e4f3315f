// Small dense problems, on the host and in double precision.
#pragma once

#include "io/matrix.h"

namespace doppio::cudamatrix {

// a * a^T
DoubleMatrix Gram(const Matrix& a);

struct Eigensystem {
  DoubleVector values;   // Descending.
  DoubleMatrix vectors;  // One per row.
};

// Of a symmetric matrix, which must be finite.
Eigensystem SymmetricEigen(DoubleMatrix matrix);

// Makes the rows orthonormal, in order. A row that depends on earlier ones is replaced. There are no more rows than
// columns.
void OrthonormalizeRows(Matrix& matrix);

}  // namespace doppio::cudamatrix
