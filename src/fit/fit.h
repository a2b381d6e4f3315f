#pragma once

#include <string>

#include "fit/setup/options.h"

namespace doppio::fit {

// What nnet3-fit does: trains a recogniser on a data directory and leaves it in a model folder. If the folder has an
// unfinished run with the same data and options, it resumes that.
void Fit(FitOptions& options, const std::string& data_dir, const std::string& folder);

}  // namespace doppio::fit
