// The model that fine-tuning starts from, and the features that a run will use.
#pragma once

#include "feat/data-dir.h"
#include "fit/model/model-folder.h"
#include "fit/options.h"

namespace doppio {

struct InitialModel {
  ModelSettings settings;
  AcousticModel model;
  Tree tree;
  SymbolTable phones;
};

// From --init, which is a model folder or a folder of Kaldi's. The options supply what the latter does not say.
InitialModel ReadInitialModel(const FitOptions& options, const DataDir& data);

// For a flat start. The global statistics are still to come.
ModelSettings ChooseModelSettings(const FitOptions& options, const DataDir& data);

}  // namespace doppio
