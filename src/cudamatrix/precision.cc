#include "cudamatrix/precision.h"

#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "base/flags.h"
#include "base/log.h"
#include "cudamatrix/backend.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/sgemm.h"

namespace doppio {
namespace {

constexpr std::array<std::string_view, 4> kNames{"fp32", "tf32", "bf16", "bf16-emulated"};

Precision active = Precision::kFp32;

}  // namespace

std::string_view NameOf(Precision precision) { return kNames[static_cast<size_t>(precision)]; }

Precision ActivePrecision() { return active; }

void SetPrecision(Precision precision) {
  active = precision;
  if (&ActiveBackend() != &CpuBackend()) return;
  if (precision == Precision::kTf32) {
    Warn("Only a GPU has tf32; computing in fp32");
    active = Precision::kFp32;
  }
  if (precision == Precision::kBf16 && cpu::FindBf16Support() != cpu::Bf16Support::kNative) {
    Warn("bf16 needs oneDNN and a processor with AVX512-BF16 or AMX; computing in fp32");
    active = Precision::kFp32;
  }
}

void AddPrecisionFlags(Flags& flags) {
  auto name = std::make_shared<std::string>(kNames[0]);
  auto avx512 = std::make_shared<bool>(true);
  flags.Add(*name, "precision", "Of the operands of matrix products: fp32, tf32 (GPU), bf16 or bf16-emulated")
      .OneOf({kNames.begin(), kNames.end()});
  flags.Add(*avx512, "avx512", "Use AVX-512 where the processor has it");
  flags.AfterParsing([name, avx512] {
    if (!*avx512) {
      hwy::DisableTargets(HWY_AVX3);
      cpu::KeepSgemmToAvx2();
    }
    SetPrecision(static_cast<Precision>(std::find(kNames.begin(), kNames.end(), *name) - kNames.begin()));
  });
}

}  // namespace doppio
