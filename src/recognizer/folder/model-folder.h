// Doppio's own model folder. docs/fit.md lists its files.
#pragma once

#include <array>
#include <string>

#include "io/folder-update.h"
#include "recognizer/folder/model-config.h"

namespace doppio::recognizer {

// What WriteModelFolder may replace in any folder.
inline constexpr std::array kModelFolderEntries{
    "final.mdl",     "model.conf",        "tree",           "phones.txt",      "lexicon.txt",   "lexiconp.txt",
    "features.conf", "global_cmvn.stats", "graph/HCLG.fst", "graph/words.txt", "rescore/G.fst", "rescore/G.carpa"};

// The further files that writing this model would replace, and that are not from an earlier one.
std::vector<std::string> UsersFilesInTheWay(const std::string& folder, const WholeModel& model);

ModelParts ReadModelFolder(const std::string& folder);

// What recognition does not need.
void ReadRestOfModelFolder(const std::string& folder, WholeModel& model);

// These also take a chain folder of Kaldi's, which has its parts under the same names; see kaldi-folder.h.
nnet3::AcousticModel ReadModelOfFolder(const std::string& folder);
WholeModel ReadWithoutGraph(const std::string& folder, ModelSettings settings);

void CheckIsChainModel(const nnet3::AcousticModel& model, const std::string& folder);
hmm::Tree ReadTreeOfModel(const std::string& path, const nnet3::AcousticModel& model);

void WriteModelFolder(io::FolderUpdate& folder, const WholeModel& model);

// Without an extractor, it removes them.
void WriteExtractorFiles(io::FolderUpdate& folder, const WholeModel& model, const std::string& subfolder);

// It is an Error unless the folder has no files, or has the one that marks it as an earlier `what`.
void CheckDestination(const std::string& folder, std::string_view signature, std::string_view what);

}  // namespace doppio::recognizer
