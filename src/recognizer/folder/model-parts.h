// What a model folder holds, whatever its kind.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "decoder/silence-weights.h"
#include "feat/front-end.h"
#include "feat/ivector/extractor.h"
#include "hmm/tree.h"
#include "lang/const-arpa.h"
#include "nnet3/infer/inference.h"
#include "nnet3/model/acoustic-model.h"
#include "wfst/graph-source.h"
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

// Vosk multiplies the graph's costs by this before it chooses a result. An export scales the acoustic ones alike.
inline constexpr float kVoskGraphScale = 0.9F;

// How a stream is decoded. The defaults are for our own models.
struct StreamSettings {
  SearchOptions search{.beam = ModelSettings::kBeam, .lattice_beam = 3, .max_active = ModelSettings::kMaxActive};
  int32_t frames_per_chunk = 24;
  int32_t extra_left_context = 0;  // Before the first chunk.
  float graph_scale = 1;           // For the costs of a finished lattice.
  decoder::EndpointOptions endpoint;
  decoder::SilenceWeightOptions silence;
};

// HCLG alone, or HCLr and Gr with the input labels that count as epsilon.
struct GraphParts {
  wfst::SharedSource left;
  wfst::SharedSource right;
  std::vector<int32_t> disambiguation;
};

// The costs of the first model are taken out of a lattice, and those of the second put in.
struct Rescorer {
  lang::GraphWordModel before;
  lang::ConstArpa after;
};

// For recognition.
struct ModelParts {
  ModelSettings settings;
  nnet3::AcousticModel model;
  wfst::SymbolTable phones;  // A published model may have no names for them.
  wfst::SymbolTable words;
  GraphParts graph;
  StreamSettings streaming;
  std::vector<char> phone_places;  // As in decoder::WordSpans. If empty, they come from the phones' names.
  bool rough_times = false;        // Whether to give word times even without those.
  std::shared_ptr<const feat::IvectorExtractor> extractor;
  std::shared_ptr<const Rescorer> rescorer;

  // Where the extractor and a look-ahead graph were read from, by the names that their files have in Vosk's folders.
  std::map<std::string, std::string> paths;
};

}  // namespace doppio::recognizer
