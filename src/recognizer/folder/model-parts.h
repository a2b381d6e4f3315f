// What a model folder holds, whatever its kind.
#pragma once

#include <cstdint>

#include "feat/front-end.h"
#include "hmm/tree.h"
#include "nnet3/infer/inference.h"
#include "nnet3/model/acoustic-model.h"
#include "wfst/fst.h"
#include "wfst/symbol-table.h"

namespace doppio::recognizer {

struct ModelSettings {
  static constexpr float kBeam = 15;
  static constexpr int32_t kMaxActive = 7000;

  feat::FeatureSettings features;
  int32_t frame_subsampling_factor = 3;
  float acoustic_scale = 1;
  bool letters = false;  // Whether words are spelt out, so that new ones need no lexicon.

  // Whole utterances where that is affordable, since that is how the network was trained.
  nnet3::InferenceOptions inference() const {
    return {.acoustic_scale = acoustic_scale,
            .frames_per_chunk = 3000,
            .frame_subsampling_factor = frame_subsampling_factor,
            .extra_left_context = 60,
            .extra_right_context = 60,
            .extra_left_context_initial = 0,
            .extra_right_context_final = 0};
  }
};

// For recognition.
struct ModelParts {
  ModelSettings settings;
  nnet3::AcousticModel model;
  wfst::SymbolTable phones;
  wfst::SymbolTable words;
  Fst graph;
};

// For fine-tuning.
struct TrainableParts {
  ModelSettings settings;
  nnet3::AcousticModel model;
  hmm::Tree tree;
  wfst::SymbolTable phones;
};

}  // namespace doppio::recognizer
