#include "chain/frame-graph.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "wfst/structure.h"

namespace doppio::chain {
namespace {

// Fills in the boundaries and returns whether this is a frame graph.
bool ScanFrames(const Fst& graph, std::vector<int32_t>& boundaries) {
  boundaries.assign({0, 1});
  if (graph.start != 0) return false;
  while (true) {
    const int32_t begin = boundaries[boundaries.size() - 2];
    const int32_t end = boundaries.back();
    const bool last = end == graph.NumStates();
    int32_t next_end = end;
    for (int32_t s = begin; s < end; ++s) {
      if (graph.states[s].is_final() != last || graph.states[s].arcs.empty() != last) return false;
      for (const Arc& arc : graph.states[s].arcs) {
        if (arc.next < end || arc.ilabel == kEpsilon) return false;
        next_end = std::max(next_end, arc.next + 1);
      }
    }
    if (last) return true;
    boundaries.push_back(next_end);
  }
}

std::vector<Arc> SortedArcs(std::vector<Arc> arcs) {
  std::sort(arcs.begin(), arcs.end(), [](const Arc& a, const Arc& b) {
    return std::tie(a.ilabel, a.next, a.weight) < std::tie(b.ilabel, b.next, b.weight);
  });
  return arcs;
}

// Copies states [first, last) after the states that `piece` has, and returns what was added to their numbers.
int32_t CopyStates(const Fst& graph, int32_t first, int32_t last, Fst& piece) {
  const int32_t shift = piece.NumStates() - first;
  for (int32_t s = first; s < last; ++s) {
    piece.states.push_back(graph.states[s]);
    for (Arc& arc : piece.states.back().arcs) arc.next += shift;
  }
  return shift;
}

// At a joint, each state has the arcs of the next piece's start, with its own final cost added. Returns that cost,
// relative to the state whose arcs are `reference`.
float JointCost(const std::vector<Arc>& arcs, const std::vector<Arc>& reference) {
  const float cost = arcs[0].weight - reference[0].weight;
  const auto alike = [&](const Arc& a, const Arc& b) {
    return a.ilabel == b.ilabel && a.next == b.next && std::abs(a.weight - b.weight - cost) < 1e-2F;
  };
  if (!std::equal(arcs.begin(), arcs.end(), reference.begin(), reference.end(), alike)) {
    Fail("the supervision of merged sequences is not a concatenation of one graph for each");
  }
  return cost;
}

}  // namespace

void SortByTime(Fst& graph) {
  wfst::Connect(graph);
  if (graph.empty()) Fail("the supervision graph has no path");
  std::vector<int32_t> boundaries;
  if (ScanFrames(graph, boundaries)) return;
  if (!wfst::TopSort(graph)) Fail("the supervision graph has a cycle, but is not marked as end-to-end");
  FindFrameBoundaries(graph, boundaries);
}

void FindFrameBoundaries(const Fst& graph, std::vector<int32_t>& boundaries) {
  if (!ScanFrames(graph, boundaries)) Fail("the supervision graph has epsilon arcs or paths of different lengths");
}

Fst CutFrames(const Fst& graph, std::span<const int32_t> boundaries, int32_t begin, int32_t end) {
  Fst piece;
  piece.start = piece.AddState();
  const int32_t shift = CopyStates(graph, boundaries[begin + 1], boundaries[end], piece);
  for (int32_t s = boundaries[end]; s < boundaries[end + 1]; ++s) piece.states.push_back({.final = 0});

  std::vector<Arc> first;
  for (int32_t s = boundaries[begin]; s < boundaries[begin + 1]; ++s) {
    for (const Arc& arc : graph.states[s].arcs) first.push_back({arc.ilabel, arc.olabel, arc.weight, arc.next + shift});
  }
  first = SortedArcs(std::move(first));
  const auto parallel = [](const Arc& a, const Arc& b) { return a.ilabel == b.ilabel && a.next == b.next; };
  first.erase(std::unique(first.begin(), first.end(), parallel), first.end());  // The cheapest of each stays.
  piece.states[0].arcs = std::move(first);
  return piece;
}

// The final costs of `next` move onto its last arcs, so `joined` always ends in one state.
void AppendFrameGraph(const Fst& next, Fst& joined) {
  std::vector<int32_t> boundaries;
  FindFrameBoundaries(next, boundaries);
  const int32_t first_final = boundaries[boundaries.size() - 2];
  if (!joined.empty()) joined.states.pop_back();
  joined.start = 0;
  const int32_t shift = CopyStates(next, 0, first_final, joined);
  const int32_t end = joined.NumStates();
  for (int32_t s = shift; s < end; ++s) {
    for (Arc& arc : joined.states[s].arcs) {
      if (arc.next < end) continue;
      arc.weight += next.states[arc.next - shift].final;
      arc.next = end;
    }
  }
  joined.states.push_back({.final = 0});
}

std::vector<Fst> SplitFrameGraph(const Fst& joined, int32_t num_pieces) {
  std::vector<int32_t> boundaries;
  FindFrameBoundaries(joined, boundaries);
  const int32_t frames = static_cast<int32_t>(boundaries.size() - 2) / num_pieces;
  std::vector<Fst> pieces(num_pieces);
  for (int32_t n = 0; n < num_pieces; ++n) {
    const int32_t begin = n * frames;
    const int32_t end = begin + frames;
    Fst& piece = pieces[n];
    piece.start = 0;
    piece.states.push_back(joined.states[boundaries[begin]]);
    const int32_t shift = CopyStates(joined, boundaries[begin + 1], boundaries[end], piece);
    for (Arc& arc : piece.states[0].arcs) arc.next += shift;
    const std::vector<Arc> reference = SortedArcs(joined.states[boundaries[end]].arcs);
    for (int32_t s = boundaries[end]; s < boundaries[end + 1]; ++s) {
      const Fst::State& state = joined.states[s];
      piece.states.push_back({.final = state.is_final() ? state.final : JointCost(SortedArcs(state.arcs), reference)});
    }
  }
  return pieces;
}

}  // namespace doppio::chain
