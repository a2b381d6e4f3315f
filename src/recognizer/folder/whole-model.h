// A model with all that it takes to train it further, to change its graph, and to write it in any form.
#pragma once

#include <map>
#include <string>

#include "lang/lexicon.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

struct WholeModel : ModelParts {
  hmm::Tree tree;
  lang::Lexicon lexicon;       // Empty if it is unknown.
  wfst::SharedSource grammar;  // The G that Doppio has made a static graph from, or null.
  float word_penalty = 0;      // What Doppio has added to each word of the graph.
  bool published = false;      // Whether it was Vosk's or an online one of Kaldi's, and has their stream settings.

  // The bytes of the parts that are only ever copied, by the names of ModelParts::paths.
  std::map<std::string, std::string> files;

  void DropGraph();
};

// From any folder that ReadAnyFolder takes, if it has a chain model. What a published one lacks is read off its graph.
WholeModel ReadWholeModel(const std::string& folder);

}  // namespace doppio::recognizer
