// A lang for the phones that a model already has.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lang/lang.h"

namespace doppio::lang {

// The model's phones as a lexicon writes them.
struct ModelPhones {
  ModelPhones(const wfst::SymbolTable& table, const hmm::Topology& topology);

  std::map<std::string, std::vector<int32_t>> forms;  // The ids of each, at all places in a word.
  std::string silence;
  bool have_places;
};

// The phones keep their numbers. The lexicon may have no others.
Lang MakeModelLang(const Lexicon& lexicon, const wfst::SymbolTable& phones, const hmm::Topology& topology,
                   const std::string& oov = "");

}  // namespace doppio::lang
