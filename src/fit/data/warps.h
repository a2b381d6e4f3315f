// Bends features along either axis, so that a few speakers stand for many. A change of speed moves every formant and
// the tempo by one factor, but voices differ in each by itself.
#pragma once

#include "base/random.h"
#include "io/matrix.h"

namespace doppio::fit {

// Moves the bins at one to four fifths of the spectrum, each by up to `most` of all the bins, and those between them
// along with them. The lowest and the highest stay. `most` must be under a tenth, which keeps the bins in order.
void WarpBins(float most, Random random, Matrix& features);

// The same for a frame in about every second, each by up to `most` of that stretch. `most` must be under a half.
void WarpFrames(float most, Random random, Matrix& features);

}  // namespace doppio::fit
