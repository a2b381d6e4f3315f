// The precision of the operands of the layers' products. Their sums, and so parameters, statistics, activations and
// objectives, are always in fp32 or better.
#pragma once

#include <string_view>

namespace doppio {

class Flags;

enum class Precision {
  kFp32,
  kTf32,         // On a GPU; the CPU takes it as fp32.
  kBf16,         // Needs hardware support.
  kBf16Emulated  // Rounds the operands, then multiplies in fp32: bf16's results on any processor, without its speed.
};

// As --precision spells it.
std::string_view NameOf(Precision precision);

Precision ActivePrecision();

// Chooses fp32, and says so, if the active device lacks the hardware.
void SetPrecision(Precision precision);

// --precision and --avx512. Declare them after the flag that chooses the device.
void AddPrecisionFlags(Flags& flags);

}  // namespace doppio
