#pragma once

#include "io/matrix.h"

namespace doppio::feat {

// Subtracts from each frame the mean of the 600 frames that end with it. While there are fewer, up to 200 frames' worth
// of the global statistics (as in cmvn.h) stand in for the rest. This is Kaldi's online CMVN with its defaults and
// without speakers.
void ApplyOnlineCmvn(const DoubleMatrix& global_stats, Matrix& features);

}  // namespace doppio::feat
