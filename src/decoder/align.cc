#include "decoder/align.h"

#include "base/log.h"
#include "decoder/search/beam-search.h"
#include "hmm/hmm-graph.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio {
namespace {

// Lets paths run on from the end into a copy that cannot end. If the words are used up too early, the best paths go
// there and the beam drops those that wait at the end, so the alignment fails instead of being stretched.
void AppendBlindAlley(Fst& graph) {
  const int32_t states = graph.NumStates();
  for (int32_t s = 0; s < states; ++s) {
    Fst::State copy{kInfiniteCost, graph.states[s].arcs};
    for (Arc& arc : copy.arcs) arc.next += states;
    graph.states.push_back(std::move(copy));
    if (graph.states[s].is_final()) graph.AddArc(s, {kEpsilon, kEpsilon, graph.states[s].final, graph.start + states});
  }
}

std::optional<LatticePath> Search(const SearchGraph& graph, const Matrix& scores, float beam) {
  constexpr int32_t kMinActive = 20;
  BeamSearch search({.beam = beam, .lattice_beam = 0, .min_active = kMinActive});
  search.Start(graph);
  search.Advance(scores);
  return BestPath(search.RawLattice(true));
}

Vector FrameScores(const LatticePath& path, const Matrix& scores, const TransitionModel& model, float acoustic_scale) {
  Vector values(path.alignment.size());
  for (int32_t t = 0; t < scores.rows(); ++t) values[t] = scores(t, model.Pdf(path.alignment[t])) / acoustic_scale;
  return values;
}

}  // namespace

void AlignOptions::Declare(Flags& flags) {
  flags.Add(beam, "beam", "Paths that cost this much more than the best are dropped").Positive();
  flags.Add(retry_beam, "retry-beam", "Beam for a second try if no path reaches the end; 0 for none").AtLeast(0);
  flags.Add(careful, "careful", "Fail rather than stretch a transcript that ends long before its audio");
  flags.Add(scales.transition, "transition-scale", "Scale of the costs of choosing among the ways out of a state");
  flags.Add(scales.self_loop, "self-loop-scale", "Scale of the costs of staying in a state or leaving it");
  flags.AfterParsing([this] {
    if (retry_beam != 0 && retry_beam <= beam) Fail("--retry-beam={} must be wider than --beam={}", retry_beam, beam);
  });
}

AlignResult Align(Fst graph, const Matrix& scores, const TransitionModel& model, const AlignOptions& options) {
  CheckGraphMatchesModel(graph, model);
  const int32_t needed = MinInputLength(graph);
  if (needed < 0) return {{}, "its graph is empty"};
  if (needed > scores.rows()) {
    return {
        {},
        fmt::format("it is too short for its transcript, with {} frames where {} are needed", scores.rows(), needed)};
  }
  AddTransitionCosts(graph, model, options.scales);
  if (options.careful) AppendBlindAlley(graph);
  const SearchGraph prepared(graph, model.pdf_of_id());
  AlignResult result{Search(prepared, scores, options.beam)};
  result.retried = !result.path && options.retry_beam > 0;
  if (result.retried) result.path = Search(prepared, scores, options.retry_beam);
  if (!result.path) result.failure = "no path within the beam reaches the end of its transcript";
  return result;
}

void AlignTable(const AlignJob& job, const TransitionModel& model, float acoustic_scale, Scorer& scorer) {
  TableWriter<std::vector<int32_t>> alignments(job.alignments);
  std::optional<TableWriter<Vector>> frame_scores;
  if (!job.frame_scores.empty()) frame_scores.emplace(job.frame_scores);
  TableLookup<Fst> graphs(job.graphs);
  Tally tally(job.input);
  int64_t retried = 0;
  int64_t frames = 0;
  double cost = 0;
  const auto align = [&](const std::string& key, Matrix input) {
    const Fst* graph = graphs.Find(key);
    if (graph == nullptr || input.empty())
      return tally.Skip(key, input.empty() ? "it has no frames" : "it has no graph");
    const ScoreTask task = scorer.Prepare(key, std::move(input), tally);
    if (!task) return;
    const Matrix scores = task(0);
    const AlignResult result = Align(*graph, scores, model, job.options);
    retried += result.retried ? 1 : 0;
    if (!result.path) return tally.Skip(key, result.failure);
    alignments.Write(key, result.path->alignment);
    if (frame_scores) frame_scores->Write(key, FrameScores(*result.path, scores, model, acoustic_scale));
    cost += result.path->cost.Total() / acoustic_scale;
    frames += scores.rows();
    tally.Done();
  };
  for (TableEntry<Matrix>& entry : TableReader<Matrix>(job.input)) {
    WithContext("utterance", entry.key, [&] { align(entry.key, std::move(entry.value)); });
  }
  graphs.Close();
  scorer.Close();
  tally.RequireSome();
  alignments.Commit();
  if (frame_scores) frame_scores->Commit();
  Log("Overall log-likelihood per frame is {:g} over {} frames.", -cost / static_cast<double>(frames), frames);
  Log("Retried {} out of {} utterances.", retried, tally.done() + tally.skipped());
  Log("Done {}, errors on {}", tally.done(), tally.skipped());
}

}  // namespace doppio
