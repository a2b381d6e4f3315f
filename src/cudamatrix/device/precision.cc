#include "cudamatrix/precision.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/device/backend.h"

namespace doppio {

Precision PrecisionNamed(std::string_view name) {
  const auto* found = std::find(kPrecisionNames.begin(), kPrecisionNames.end(), name);
  if (found == kPrecisionNames.end()) Fail(ErrorKind::kBadSetting, "there is no precision '{}'", Printable(name));
  return static_cast<Precision>(found - kPrecisionNames.begin());
}

bool HasPrecision(Precision precision) { return cudamatrix::ActiveBackend().Has(precision); }

Precision ActivePrecision() {
  const Precision wanted = CurrentContext().precision;
  return HasPrecision(wanted) ? wanted : Precision::kFp32;
}

void WarnIfPrecisionIsMissing() {
  const Precision wanted = CurrentContext().precision;
  if (HasPrecision(wanted)) return;
  Warn("{}; computing in fp32", wanted == Precision::kTf32   ? "Only a GPU has tf32"
                                : wanted == Precision::kInt8 ? "Only the CPU has int8"
                                                             : "bf16 needs a processor with AVX512-BF16 or AMX");
}

}  // namespace doppio
