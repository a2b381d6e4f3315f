// A model folder holds all that transcription needs. docs/fit.md lists its files.
#pragma once

#include <string>

#include "decoder/lang/lexicon.h"
#include "fit/model/front-end.h"
#include "hmm/tree.h"
#include "io/folder-update.h"
#include "nnet3/model/acoustic-model.h"
#include "wfst/fst.h"
#include "wfst/symbol-table.h"

namespace doppio {

// The contents of model.conf, and of the files that it implies.
struct ModelSettings {
  static constexpr int32_t kFormatVersion = 1;

  FeatureSettings features;
  int32_t frame_subsampling_factor = 3;
  float acoustic_scale = 1;
  bool letters = false;  // Whether words are spelt out, so that new ones need no lexicon.
};

struct ModelFolder {
  ModelSettings settings;
  AcousticModel model;
  SymbolTable phones;
  SymbolTable words;
  Fst graph;
};

// Whether the folder has a model.conf.
bool IsModelFolder(const std::string& folder);

// The error for a folder that is something else says what it seems to be.
ModelSettings ReadModelSettings(const std::string& folder);
ModelFolder ReadModelFolder(const std::string& folder);

// The tree and the lexicon are for fine-tuning.
void WriteModelFolder(FolderUpdate& folder, const ModelFolder& contents, const Tree& tree, const Lexicon& lexicon);

}  // namespace doppio
