// HCLG.fst. Transition-ids mean nothing without their model, nor word ids without their table, so digests follow the
// FST, where OpenFst and Kaldi do not look: one of the model's states, and perhaps of the names of its phones and
// words.
#pragma once

#include <string>

#include "hmm/transition-model.h"
#include "io/file.h"
#include "wfst/fst.h"
#include "wfst/graph-source.h"

namespace doppio::lang {

// To a binary stream, with no marker in front. A table may be empty.
void WriteDecodingGraph(Writer& out, const Fst& graph, const hmm::TransitionModel& model,
                        const wfst::SymbolTable& phones = {}, const wfst::SymbolTable& words = {});

// Takes graphs with and without a digest. It is an Error if the graph is empty or is found to be another model's,
// or not to go with the words, if there are any.
Fst ReadDecodingGraph(const std::string& rxfilename, const hmm::TransitionModel& model,
                      const wfst::SymbolTable& words = {});

// The same, but a large graph is mapped. Only its digest can then be checked before the search meets a wrong id.
wfst::OpenedGraph OpenDecodingGraph(const std::string& path, const hmm::TransitionModel& model);

// Each is an Error if the graph has the digest of another table. Case does not count, nor do words added at the end.
void CheckPhonesOfGraph(const wfst::OpenedGraph& graph, const wfst::SymbolTable& phones);
void CheckWordsOfGraph(const wfst::OpenedGraph& graph, const wfst::SymbolTable& words);

}  // namespace doppio::lang
