// Operations that only look at the shape and labels of a transducer.
#pragma once

#include <cstdint>
#include <span>

#include "wfst/fst.h"

namespace doppio::wfst {

// These two also take both kinds of lattice.

// Drops the states that are on no path from the start to a final state. The others keep their order.
template <typename Weight>
void Connect(BasicFst<Weight>& fst);

// Renumbers the states so that every arc leads to a higher one. Returns false, and changes nothing, if there is a
// cycle. In a connected transducer the start becomes state 0, and if all paths to a state are equally long the states
// come in order of that length.
template <typename Weight>
bool TopSort(BasicFst<Weight>& fst);

// Sorts each state's arcs by the label on that side, keeping the order of equals.
void SortArcs(Fst& fst, Side side);

// Makes an acceptor of the labels on that side.
void Project(Fst& fst, Side side);

// Accepts just this sequence, at no cost.
Fst LinearAcceptor(std::span<const int32_t> labels);

bool IsAcceptor(const Fst& fst);
bool HasInputEpsilons(const Fst& fst);
bool HasInputEpsilonCycle(const Fst& fst);
int32_t MaxLabel(const Fst& fst, Side side);

// The fewest input labels other than epsilon on a complete path, or -1 if there is no such path.
int32_t MinInputLength(const Fst& fst);

}  // namespace doppio::wfst
