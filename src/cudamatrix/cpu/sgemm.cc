#include "cudamatrix/cpu/sgemm.h"

#ifdef DOPPIO_HAVE_ONEDNN
#include <dnnl.h>
#else
#include <cblas.h>
#endif

#include "base/error.h"

namespace doppio::cpu {

void Sgemm(int64_t m, int64_t n, int64_t k, float alpha, Operand a, Operand b, float beta, float* c, int64_t c_stride) {
#ifdef DOPPIO_HAVE_ONEDNN
  const auto op = [](Operand x) { return x.op == Transpose::kYes ? 'T' : 'N'; };
  const dnnl_status_t status =
      dnnl_sgemm(op(a), op(b), m, n, k, alpha, a.data, a.stride, b.data, b.stride, beta, c, c_stride);
  if (status != dnnl_success) Fail("oneDNN failed on a {} x {} x {} product: status {}", m, n, k, int{status});
#else
  const auto op = [](Operand x) { return x.op == Transpose::kYes ? CblasTrans : CblasNoTrans; };
  const auto narrow = [](int64_t x) { return static_cast<blasint>(x); };
  cblas_sgemm(CblasRowMajor, op(a), op(b), narrow(m), narrow(n), narrow(k), alpha, a.data, narrow(a.stride), b.data,
              narrow(b.stride), beta, c, narrow(c_stride));
#endif
}

void KeepSgemmToAvx2() {
#ifdef DOPPIO_HAVE_ONEDNN
  dnnl_set_max_cpu_isa(dnnl_cpu_isa_avx2);  // It declines on other architectures.
#endif
}

}  // namespace doppio::cpu
