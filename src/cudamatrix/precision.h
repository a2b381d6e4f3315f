#pragma once

#include <array>
#include <string_view>

#include "base/context.h"

namespace doppio {

// In the order of Precision.
inline constexpr std::array<std::string_view, 5> kPrecisionNames{"fp32", "tf32", "bf16", "bf16-emulated", "int8"};

inline std::string_view NameOf(Precision precision) { return kPrecisionNames[static_cast<size_t>(precision)]; }

// It is an Error if there is none of that name.
Precision PrecisionNamed(std::string_view name);

// Whether the current context's device has it.
bool HasPrecision(Precision precision);

// The current context's, or fp32 if its device lacks that.
Precision ActivePrecision();

// Says so if it does.
void WarnIfPrecisionIsMissing();

}  // namespace doppio
