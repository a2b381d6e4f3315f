#pragma once

#include "base/pool.h"
#include "decoder/search/beam-search.h"
#include "recognizer/folder/model-parts.h"
#include "recognizer/model.h"

namespace doppio::recognizer {

// What a Model's streams share.
struct Engine {
  // Makes its parts in the current context, and keeps that.
  Engine(const ModelParts& parts, const ModelOptions& options);

  Context context = CurrentContext();
  ModelSettings settings;
  feat::FrontEnd front_end;
  nnet3::AcousticModel model;
  nnet3::Inference network;
  wfst::SymbolTable phones;
  wfst::SymbolTable words;
  bool knows_times;
  decoder::SearchGraph graph;
  SearchOptions search_options;
  Pool<BeamSearch> searches;
};

}  // namespace doppio::recognizer
