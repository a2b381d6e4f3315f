// Features that do not fit, and the likely reason.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace doppio::feat {

std::string WhyDimensionsDiffer(int32_t found, int32_t wanted, int32_t frames = 0);

// `taker` goes before the wanted dimension, as in "the model takes".
void CheckFeatureDim(int32_t found, int32_t wanted, std::string_view taker, int32_t frames = 0);

// Either may be 0, for none.
void CheckIvectorDim(int32_t found, int32_t wanted);

}  // namespace doppio::feat
