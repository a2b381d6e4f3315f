#pragma once

#include "base/pool.h"
#include "decoder/search/beam-search.h"
#include "recognizer/folder/model-parts.h"
#include "recognizer/model.h"

namespace doppio {

// What a Model's streams share.
struct Engine {
  // Makes its parts in the current context, and keeps that.
  Engine(const ModelParts& parts, const ModelOptions& options);

  Context context = CurrentContext();
  ModelSettings settings;
  FrontEnd front_end;
  AcousticModel model;
  Inference network;
  SymbolTable phones;
  SymbolTable words;
  bool knows_times;
  SearchGraph graph;
  SearchOptions search_options;
  Pool<BeamSearch> searches;
};

}  // namespace doppio
