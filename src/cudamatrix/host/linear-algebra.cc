#include "cudamatrix/host/linear-algebra.h"

#include <cblas.h>
#include <lapack.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/error.h"
#include "base/pinned.h"
#include "base/threads.h"

namespace doppio::cudamatrix {
namespace {

// Keeps OpenBLAS on the calling thread. Its count is one for the process, so the program's own comes back as soon as
// none of our calls is running.
class SerialBlas : Pinned {
 public:
  SerialBlas() {
    const std::lock_guard lock(mutex_);
    if (users_++ > 0) return;
    programs_count_ = openblas_get_num_threads();
    if (programs_count_ != 1) openblas_set_num_threads(1);
  }
  ~SerialBlas() {
    const std::lock_guard lock(mutex_);
    if (--users_ == 0 && programs_count_ != 1) openblas_set_num_threads(programs_count_);
  }

 private:
  static inline std::mutex mutex_;
  static inline int users_ = 0;
  static inline int programs_count_ = 1;
  OpenMpThreads open_mp_{1};  // For an OpenBLAS that is built on OpenMP.
};

}  // namespace

DoubleMatrix Gram(const Matrix& a) {
  const SerialBlas serial;
  const DoubleVector wide(a.values().begin(), a.values().end());
  DoubleMatrix gram(a.rows(), a.rows());
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, a.rows(), a.cols(), 1, wide.data(), a.cols(), 0, gram.data(),
              a.rows());
  for (int32_t i = 0; i < a.rows(); ++i) {
    for (int32_t j = 0; j < i; ++j) gram(j, i) = gram(i, j);
  }
  return gram;
}

Eigensystem SymmetricEigen(DoubleMatrix matrix) {
  const SerialBlas serial;
  const lapack_int n = matrix.rows();
  const lapack_int work_size = 1 + 64 * n + 2 * n * n;
  const lapack_int integer_work_size = 3 + 5 * n;
  DoubleVector values(n);
  DoubleVector work(work_size);
  std::vector<lapack_int> integer_work(integer_work_size);
  lapack_int status = 0;
  LAPACK_dsyevd("V", "L", &n, matrix.data(), &n, values.data(), work.data(), &work_size, integer_work.data(),
                &integer_work_size, &status);
  if (status != 0) Fail("the eigenvalues of a {0} x {0} matrix did not converge", n);
  std::reverse(values.begin(), values.end());
  for (int32_t i = 0; i < n / 2; ++i) {
    std::swap_ranges(matrix.Row(i).begin(), matrix.Row(i).end(), matrix.Row(n - 1 - i).begin());
  }
  return {std::move(values), std::move(matrix)};
}

void OrthonormalizeRows(Matrix& matrix) {
  const SerialBlas serial;
  // A Householder QR of the transpose. With the signs of R's diagonal undone it equals Gram-Schmidt.
  const lapack_int m = matrix.cols();
  const lapack_int n = matrix.rows();
  const lapack_int work_size = 64 * n;
  DoubleMatrix q(n, m, DoubleVector(matrix.values().begin(), matrix.values().end()));
  DoubleVector reflectors(n);
  DoubleVector work(work_size);
  lapack_int status = 0;
  LAPACK_dgeqrf(&m, &n, q.data(), &m, reflectors.data(), work.data(), &work_size, &status);
  DoubleVector signs(n);
  for (int32_t i = 0; i < n; ++i) signs[i] = std::copysign(1.0, q(i, i));
  if (status == 0) LAPACK_dorgqr(&m, &n, &n, q.data(), &m, reflectors.data(), work.data(), &work_size, &status);
  if (status != 0) Fail("cannot orthonormalize {} rows of dimension {}", n, m);
  for (int32_t i = 0; i < n; ++i) {
    for (int32_t j = 0; j < m; ++j) matrix(i, j) = static_cast<float>(signs[i] * q(i, j));
  }
}

}  // namespace doppio::cudamatrix
