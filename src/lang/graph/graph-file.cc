#include "lang/graph/graph-file.h"

#include "base/error.h"
#include "hmm/hmm-graph.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio::lang {
namespace {

constexpr std::string_view kTag = "<TransitionIds> ";

// FNV-1a over what each id stands for. Training changes only the probabilities, which are left out.
std::string Trailer(const hmm::TransitionModel& model) {
  uint64_t hash = 0xCBF29CE484222325;
  for (int32_t id = 1; id <= model.NumTransitionIds(); ++id) {
    for (const int32_t value : {model.Phone(id), model.State(id).hmm_state, model.Pdf(id)}) {
      hash = (hash ^ static_cast<uint32_t>(value)) * 0x100000001B3;
    }
  }
  return fmt::format("{}{:016x}\n", kTag, hash);
}

// From what follows the graph in its file. It is an Error if that is the digest of another model.
bool HasDigestOf(const hmm::TransitionModel& model, std::string_view trailer) {
  const std::string expected = Trailer(model);
  if (trailer.starts_with(expected)) return true;
  if (!trailer.starts_with(kTag) || trailer.size() < expected.size()) return false;
  Fail("the graph was made for another model, with another tree or other phones; make it again for this one");
}

}  // namespace

void WriteDecodingGraph(Writer& out, const Fst& graph, const hmm::TransitionModel& model) {
  wfst::WriteFst(out, graph, wfst::FstType::kConst);
  out.WriteRaw(Trailer(model));
}

Fst ReadDecodingGraph(const std::string& rxfilename, const hmm::TransitionModel& model) {
  Fst graph;
  ReadFile(rxfilename, [&](Reader& in) {
    graph = wfst::ReadFstFile(in);
    if (graph.empty()) Fail("the graph is empty");
    if (!HasDigestOf(model, in.bytes().Peek(Trailer(model).size()))) hmm::CheckGraphMatchesModel(graph, model);
  });
  return graph;
}

wfst::OpenedGraph OpenDecodingGraph(const std::string& path, const hmm::TransitionModel& model) {
  wfst::OpenedGraph graph = wfst::OpenGraph(path);
  WithContext(path, [&] {
    if (HasDigestOf(model, graph.trailer) || graph.mapped) return;
    const Fst fst = ToFst(*graph.source);
    hmm::CheckGraphMatchesModel(fst, model);
    if (wfst::HasInputEpsilonCycle(fst))
      Fail("the graph has a cycle of arcs without input labels, so it cannot be searched");
  });
  return graph;
}

}  // namespace doppio::lang
