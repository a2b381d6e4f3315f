// A model's graph, from its words and its language model.
#pragma once

#include <optional>

#include "lang/arpa.h"
#include "lang/lang.h"
#include "recognizer/folder/whole-model.h"

namespace doppio::recognizer {

// Of two words or more. Making a static graph takes about 2 kB for each.
inline constexpr int64_t kMostNgramsInStaticGraph = 600'000;

struct LanguageModel {
  lang::NgramModel in_graph;
  std::optional<lang::NgramModel> whole;  // For rescoring.

  // Replaces each with what `change` makes of it.
  void Change(FunctionRef<lang::NgramModel(lang::NgramModel)> change);
};

// Nothing if the model does not keep one apart from its graph, or if that is not an n-gram model.
std::optional<LanguageModel> LanguageModelOf(const WholeModel& model);

// These replace the model's graph and its words, for its tree and its word penalty.

// HCLG, without a rescorer.
void MakeStaticGraph(const lang::Lang& lang, Fst grammar, WholeModel& model);

// A look-ahead graph takes a language model of any size. A static one is pruned if need be, and then gets a rescorer.
// The lang must have all the language model's words.
void MakeGraph(const lang::Lang& lang, LanguageModel language_model, bool look_ahead, WholeModel& model);

// Whether a new graph for the model should be a look-ahead one: it has one now, or its language model may be huge.
bool NeedsLookAhead(const WholeModel& model);

// For a static graph.
void AddWordPenalty(float penalty, WholeModel& model);

// The model's graph as one transducer.
Fst StaticGraphOf(const ModelParts& model);

}  // namespace doppio::recognizer
