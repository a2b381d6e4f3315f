#include "cudamatrix/cpu/sgemm.h"

#include <dnnl.h>
#include <hwy/targets.h>

#include "base/error.h"
#include "base/threads.h"

namespace doppio::cpu {

void Sgemm(int64_t m, int64_t n, int64_t k, float alpha, Operand a, Operand b, float beta, float* c, int64_t c_stride) {
  const OpenMpThreads threads(NumThreads());
  const auto op = [](Operand x) { return x.op == Transpose::kYes ? 'T' : 'N'; };
  const dnnl_status_t status =
      dnnl_sgemm(op(a), op(b), m, n, k, alpha, a.data, a.stride, b.data, b.stride, beta, c, c_stride);
  if (status != dnnl_success)
    Fail(ErrorKind::kSystem, "oneDNN failed on a {} x {} x {} product: status {}", m, n, k, int{status});
}

void KeepProcessToAvx2() {
  hwy::DisableTargets(HWY_AVX3);
  dnnl_set_max_cpu_isa(dnnl_cpu_isa_avx2);  // It declines on other architectures.
}

}  // namespace doppio::cpu
