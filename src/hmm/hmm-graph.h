// From graphs over phones to graphs over transition-ids.
#pragma once

#include <cstdint>
#include <span>

#include "hmm/transition-model.h"
#include "hmm/tree.h"
#include "wfst/arc-source.h"
#include "wfst/fst.h"

namespace doppio::hmm {

// H' o C o phones: each input phone becomes its HMM in context, without self-loops, at the costs for a self-loop scale
// of 0. Output labels, costs and input epsilons are kept. The context beyond both ends is phone 0. Input labels listed
// in `disambiguation` become labels above NumTransitionIds().
Fst ExpandPhones(const Fst& phones, const Tree& tree, const TransitionModel& model, float transition_scale,
                 std::span<const int32_t> disambiguation = {});

// Turns the input labels above NumTransitionIds() into epsilon.
void RemoveDisambiguationSymbols(Fst& graph, const TransitionModel& model);

// Completes a graph from ExpandPhones. Reordered, as is usual, a state's self-loop comes after the transition that
// leaves it. Where one graph state would need several loops, each gets a new state, joined by an epsilon arc.
void AddSelfLoops(Fst& graph, const TransitionModel& model, float self_loop_scale, bool reorder = true);

// For a graph with self-loops that was made with both scales 0.
void AddTransitionCosts(Fst& graph, const TransitionModel& model, TransitionScales scales);

// Makes an acceptor whose labels are pdf + 1, as in chain training. Epsilons stay.
void MapToPdfLabels(Fst& graph, const TransitionModel& model);

// It is an Error if the graph's input labels show that it was made for another model: one is out of range, or a phone
// has two different HMMs between the same neighbours. The second test looks at a bounded part of the graph.
void CheckGraphMatchesModel(const Fst& graph, const TransitionModel& model);

// The same for a model whose phones have places in words, 'B', 'I', 'E', 'S' or 0 for each: with another model's ids,
// words would begin inside words. It looks at the states near the start. Ids that the model lacks count as epsilon.
void CheckWordsAreWhole(const wfst::ArcSource& graph, const TransitionModel& model, std::span<const char> places);

}  // namespace doppio::hmm
