#pragma once

#include <array>
#include <string_view>

#include "base/context.h"

namespace doppio {

// In the order of Precision.
inline constexpr std::array<std::string_view, 4> kPrecisionNames{"fp32", "tf32", "bf16", "bf16-emulated"};

inline std::string_view NameOf(Precision precision) { return kPrecisionNames[static_cast<size_t>(precision)]; }

// The current context's, or fp32 if its device lacks that.
Precision ActivePrecision();

// Says so if it does.
void WarnIfPrecisionIsMissing();

}  // namespace doppio
