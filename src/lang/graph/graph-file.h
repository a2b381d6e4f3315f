// HCLG.fst. Transition-ids mean nothing without their model, so a digest of the model's states follows the FST, where
// OpenFst and Kaldi do not look.
#pragma once

#include <string>

#include "hmm/transition-model.h"
#include "io/file.h"
#include "wfst/fst.h"
#include "wfst/graph-source.h"

namespace doppio::lang {

// To a binary stream, with no marker in front.
void WriteDecodingGraph(Writer& out, const Fst& graph, const hmm::TransitionModel& model);

// Takes graphs with and without a digest. It is an Error if the graph is empty or is found to be another model's.
Fst ReadDecodingGraph(const std::string& rxfilename, const hmm::TransitionModel& model);

// The same, but a large graph is mapped. Only its digest can then be checked before the search meets a wrong id.
wfst::OpenedGraph OpenDecodingGraph(const std::string& path, const hmm::TransitionModel& model);

}  // namespace doppio::lang
