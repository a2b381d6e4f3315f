// Doppio's own model folder. docs/fit.md lists its files.
#pragma once

#include <array>
#include <string>

#include "io/folder-update.h"
#include "lang/lexicon.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// All that WriteModelFolder may replace.
inline constexpr std::array kModelFolderEntries{
    "final.mdl",     "model.conf",        "tree",           "phones.txt",      "lexicon.txt",   "lexiconp.txt",
    "features.conf", "global_cmvn.stats", "graph/HCLG.fst", "graph/words.txt", "rescore/G.fst", "rescore/G.carpa"};

// Whether the folder has a model.conf.
bool IsModelFolder(const std::string& folder);

// The error for a folder that is something else says what it seems to be.
ModelSettings ReadModelSettings(const std::string& folder);
ModelParts ReadModelFolder(const std::string& folder);

// These also take a chain folder of Kaldi's, which has its parts under the same names; see kaldi-folder.h.
nnet3::AcousticModel ReadModelOfFolder(const std::string& folder);
TrainableParts ReadTrainableParts(const std::string& folder, ModelSettings settings);
lang::Lexicon ReadLexiconOfModel(const std::string& folder, bool letters);

// The tree and the lexicon are for fine-tuning.
void WriteModelFolder(io::FolderUpdate& folder, const ModelParts& contents, const hmm::Tree& tree,
                      const lang::Lexicon& lexicon);

}  // namespace doppio::recognizer
