// The model that fine-tuning starts from, and the features that a run will use.
#pragma once

#include "data/data-dir.h"
#include "fit/setup/options.h"
#include "recognizer/folder/model-folder.h"

namespace doppio::fit {

struct InitialModel : recognizer::WholeModel {
  float specialize = 1;
  bool has_new_input = false;  // Whether the options change what the network is given, so that it must learn anew.

  // Whether what it knows is to stay, in the network and in the language model.
  bool IsPreserved() const { return specialize < 1; }
};

// From --init. A folder from Kaldi's training has no graph, and the options supply what it does not say.
InitialModel ReadInitialModel(const FitOptions& options, const data::DataDir& data);

// For a flat start. The global statistics are still to come.
recognizer::ModelSettings ChooseModelSettings(const FitOptions& options, const data::DataDir& data);

}  // namespace doppio::fit
