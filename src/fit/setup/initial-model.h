// The model that fine-tuning starts from, and the features that a run will use.
#pragma once

#include "data/data-dir.h"
#include "fit/setup/options.h"
#include "recognizer/folder/model-folder.h"

namespace doppio::fit {

// From --init, which is a model folder or a folder of Kaldi's. The options supply what the latter does not say.
recognizer::TrainableParts ReadInitialModel(const FitOptions& options, const data::DataDir& data);

// For a flat start. The global statistics are still to come.
recognizer::ModelSettings ChooseModelSettings(const FitOptions& options, const data::DataDir& data);

}  // namespace doppio::fit
