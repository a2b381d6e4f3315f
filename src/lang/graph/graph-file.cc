#include "lang/graph/graph-file.h"

#include "base/error.h"
#include "hmm/hmm-graph.h"
#include "wfst/fst-io.h"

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
    const std::string expected = Trailer(model);
    const std::string_view found = in.bytes().Peek(expected.size());
    if (found == expected) return;
    if (found.starts_with(kTag) && found.size() == expected.size()) {
      Fail("the graph was made for another model, with another tree or other phones; make it again for this one");
    }
    hmm::CheckGraphMatchesModel(graph, model);
  });
  return graph;
}

}  // namespace doppio::lang
