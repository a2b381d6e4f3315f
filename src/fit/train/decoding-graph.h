// The graph that a run's model is searched with.
#pragma once

#include "fit/train/targets.h"
#include "wfst/graph-source.h"

namespace doppio::fit {

// HCLG, in which each word costs `word_penalty` more.
wfst::SharedSource MakeGraph(const lang::Lang& lang, const Fst& grammar, const Targets& targets, float word_penalty);

// The same graph, with each word dearer by this much.
wfst::SharedSource WithWordPenalty(const wfst::ArcSource& graph, float penalty);

}  // namespace doppio::fit
