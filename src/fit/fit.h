#pragma once

#include <span>
#include <string>

#include "fit/setup/options.h"

namespace doppio::fit {

// What nnet3-fit does: trains a recogniser on some corpora and leaves it in a model folder. If the folder has an
// unfinished run with the same data and options, it resumes that.
void Fit(FitOptions& options, std::span<const std::string> corpora, const std::string& folder);

}  // namespace doppio::fit
