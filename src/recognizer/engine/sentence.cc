#include "recognizer/engine/sentence.h"

#include <algorithm>

#include "base/log.h"
#include "cudamatrix/precision.h"
#include "decoder/words/minimum-risk.h"
#include "wfst/structure.h"

namespace doppio::recognizer {
namespace {

Word WordAt(const Engine& engine, int32_t id, decoder::FrameSpan span, Place place) {
  Word word{engine.TextOf(id)};
  if (engine.phone_places.empty() && !engine.rough_times) return word;
  word.begin = place.Seconds(engine, span.begin);
  word.end = place.Seconds(engine, span.end);
  return word;
}

// A lattice that the second model finds impossible stays as it was.
void Rescore(const Rescorer& rescorer, wfst::CompactLattice& lattice) {
  wfst::CompactLattice rescored = lang::Rescore(lang::Rescore(lattice, rescorer.before, -1), rescorer.after, 1);
  if (!rescored.empty()) lattice = std::move(rescored);
}

// The words may come from different paths, and then overlap.
void PartOverlaps(std::vector<Word>& words) {
  for (size_t i = 1; i < words.size(); ++i) {
    Word& a = words[i - 1];
    Word& b = words[i];
    if (b.begin >= a.end) continue;
    a.end = b.begin = std::max((a.end + b.begin) / 2, a.begin);
    b.end = std::max(b.end, b.begin);
  }
}

}  // namespace

double Place::Seconds(const Engine& engine, int32_t output) const {
  return engine.front_end.SecondsOf(
      std::min((first_output + output) * engine.settings.frame_subsampling_factor, frames));
}

decoder::WordPath BestPathOf(const BeamSearch& search, bool use_final_costs) {
  decoder::WordPath path;
  search.TraceBack(use_final_costs, [&](int32_t input, int32_t output) {
    if (input != kEpsilon) path.alignment.push_back(input);
    if (output == kEpsilon) return true;
    path.words.push_back(output);
    path.label_frames.push_back(search.NumFrames() - static_cast<int32_t>(path.alignment.size()));
    return true;
  });
  for (std::vector<int32_t>* list : {&path.alignment, &path.words, &path.label_frames})
    std::reverse(list->begin(), list->end());
  return path;
}

std::vector<decoder::FrameSpan> SpansOf(const Engine& engine, const decoder::WordPath& path) {
  if (!engine.phone_places.empty())
    return decoder::WordSpans(path.alignment, path.words.size(), engine.model.transitions, engine.phone_places);
  return RoughWordSpans(path.alignment, path.label_frames, engine.model.transitions, engine.pauses);
}

Hypothesis WordsOnPath(const Engine& engine, const decoder::WordPath& path, Place place) {
  Hypothesis hypothesis{{}, path.cost.Total()};
  const std::vector<decoder::FrameSpan> spans = SpansOf(engine, path);
  for (size_t i = 0; i < spans.size(); ++i) hypothesis.words.push_back(WordAt(engine, path.words[i], spans[i], place));
  return hypothesis;
}

wfst::DeterminizedLattice WordLatticeOf(const Engine& engine, const BeamSearch& search,
                                        const SentenceOptions& options) {
  wfst::DeterminizedLattice found =
      wfst::DeterminizeLattice(search.RawLattice(search.ReachedFinalState()), {.beam = options.lattice_beam});
  wfst::Connect(found.lattice);
  if (!found.lattice.empty() && options.rescore && engine.rescorer) Rescore(*engine.rescorer, found.lattice);
  return found;
}

Result FinishSentence(const Engine& engine, const BeamSearch& search, Place place, const SentenceOptions& options) {
  wfst::DeterminizedLattice found = WordLatticeOf(engine, search, options);
  if (found.beam < options.lattice_beam) {
    Warn("the sentence at {:.1f} s has too many readings, so its lattice beam was narrowed to {:g}",
         place.Seconds(engine, 0), found.beam);
  }
  wfst::CompactLattice& lattice = found.lattice;
  if (lattice.empty()) return {};
  wfst::Scale(lattice, {.graph = engine.streaming.graph_scale});
  const decoder::LatticePaths paths(lattice);
  const std::vector<decoder::WordPath> best = paths.Best(std::max(options.alternatives, 1));
  Result result;
  result.cost = best[0].cost.Total();
  VLog(1, "The best path over {} frames costs {}, in {}", search.NumFrames(), result.cost, NameOf(ActivePrecision()));
  for (const decoder::LikelyWord& likely : decoder::MinimumRiskWords(lattice, best[0].words)) {
    size_t before = 0;
    const decoder::WordPath path = paths.Through(likely.arc, before);
    result.words.push_back(WordAt(engine, likely.word, SpansOf(engine, path)[before], place));
    result.words.back().confidence = likely.confidence;
  }
  PartOverlaps(result.words);
  for (size_t i = 0; options.alternatives > 0 && i < best.size(); ++i)
    result.alternatives.push_back(WordsOnPath(engine, best[i], place));
  return result;
}

}  // namespace doppio::recognizer
