#include "wfst/converted-graph.h"

#include "base/error.h"
#include "base/module.h"
#include "io/bytes.h"
#include "wfst/fst-io.h"
#include "wfst/graph-source.h"

namespace doppio::wfst {
namespace {

ConvertedGraph ConvertInModule(const char* entry, const Fst& graph) {
  const Module module("libdoppio-lookahead.so", entry);
  if (!module) Fail(ErrorKind::kSystem, "cannot load OpenFst: {}", module.failure());
  ConvertedGraph result;
  module.Entry<decltype(DoppioConvertToNgram)>()(graph, result);
  return result;
}

bool BacksOff(const Fst::State& state) { return !state.arcs.empty() && state.arcs[0].ilabel == kEpsilon; }

}  // namespace

ConvertedGraph ToLookAhead(const Fst& graph) {
  ConvertedGraph result = ConvertInModule("DoppioConvertToLookAhead", graph);
  if (!result.source) Fail("OpenFst could not make a look-ahead graph");
  return result;
}

// The type ngram needs a start of its own, which a unigram model lacks.
ConvertedGraph ToCompactGrammar(Fst grammar) {
  ConvertedGraph result;
  if (BacksOff(grammar.states[grammar.start])) result = ConvertInModule("DoppioConvertToNgram", grammar);
  if (result.source) return result;
  result.bytes = io::Encode([&](Writer& out) { WriteFst(out, grammar, FstType::kConst); });
  result.source = SourceOf(std::move(grammar));
  return result;
}

}  // namespace doppio::wfst
