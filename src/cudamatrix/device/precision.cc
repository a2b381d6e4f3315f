#include "cudamatrix/precision.h"
#include "base/log.h"
#include "cudamatrix/device/backend.h"

namespace doppio {

Precision ActivePrecision() {
  const Precision wanted = CurrentContext().precision;
  return cudamatrix::ActiveBackend().Has(wanted) ? wanted : Precision::kFp32;
}

void WarnIfPrecisionIsMissing() {
  const Precision wanted = CurrentContext().precision;
  if (wanted == ActivePrecision()) return;
  Warn("{}; computing in fp32",
       wanted == Precision::kTf32 ? "Only a GPU has tf32" : "bf16 needs a processor with AVX512-BF16 or AMX");
}

}  // namespace doppio
