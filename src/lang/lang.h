// What Kaldi keeps in a lang directory: the phones, the words, and the transducers from the one to the other.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hmm/flat-start-tree.h"
#include "hmm/topology.h"
#include "lang/lexicon.h"
#include "wfst/fst.h"
#include "wfst/symbol-table.h"

namespace doppio::lang {

struct LangOptions {
  std::string silence_phone = "SIL";
  float silence_probability = 0.5F;
  bool position_dependent_phones = true;
  std::string oov;
};

struct Lang {
  wfst::SymbolTable phones;
  wfst::SymbolTable words;
  hmm::Topology topology;
  hmm::PhoneSets phone_sets;
  int32_t silence = 0;                  // The phone that may stand between words.
  std::vector<int32_t> disambiguation;  // The ids of #0, #1, ... among the phones.
  std::optional<int32_t> oov;           // The word that stands for those that the lexicon lacks.
  std::map<int32_t, std::vector<std::vector<int32_t>>> pronunciations;
  Fst lexicon;                // L, from phones to words.
  Fst disambiguated_lexicon;  // L with disambiguation symbols, so that it can be determinized.
};

// The topology is the chain one. A pronunciation that is listed twice counts once.
Lang MakeLang(Lexicon lexicon, const LangOptions& options);

// Creates the directory if need be.
void WriteLang(const std::string& directory, const Lang& lang);

// Also reads the directories that Kaldi's prepare_lang.sh makes.
Lang ReadLang(const std::string& directory);

// All the integers in a text file, such as phones/disambig.int.
std::vector<int32_t> ReadIntegers(const std::string& rxfilename);

}  // namespace doppio::lang
