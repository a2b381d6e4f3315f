#include "recognizer/stream.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "cudamatrix/precision.h"
#include "hmm/alignment.h"
#include "lang/word-positions.h"
#include "recognizer/engine.h"
#include "recognizer/network-scorer.h"

namespace doppio::recognizer {
namespace {

// A graph moves word labels away from their phones, but keeps their order.
Result WordsOnPath(const Engine& engine, const wfst::LatticePath& path, int32_t frames) {
  Result result;
  std::vector<Word>& words = result.words;
  // A path that was cut off may have a word before its phones.
  const double unheard = engine.knows_times ? engine.front_end.SecondsOf(frames) : 0;
  for (const int32_t id : path.words) words.push_back({engine.words.Symbol(id), unheard, unheard});
  if (!engine.knows_times) return result;
  size_t started = 0;
  int32_t now = 0;
  for (const hmm::PhoneSegment& segment : hmm::SplitIntoPhones(path.alignment, engine.model.transitions)) {
    const char position = lang::PositionInWord(engine.phones.Symbol(segment.phone));
    if (position == 'B' || position == 'S') {
      if (started == words.size()) break;
      words[started++].begin = engine.front_end.SecondsOf(now);
    }
    now = std::min(now + segment.frames * engine.settings.frame_subsampling_factor, frames);
    if (position != 0 && started > 0) words[started - 1].end = engine.front_end.SecondsOf(now);
  }
  return result;
}

}  // namespace

Stream::Stream(Model model, StreamOptions options) : model_(std::move(model)), options_(std::move(options)) {
  if (options_.sample_rate < 0) Fail(ErrorKind::kBadSetting, "the sample rate is {}", options_.sample_rate);
  if (options_.sample_rate == 0) options_.sample_rate = model_.sample_rate();
}

void Stream::Accept(std::span<const float> samples) {
  if (model_.sample_rate() == 0)
    Fail(ErrorKind::kUnsupported, "the model was trained on features of an unknown kind, so it cannot take audio");
  samples_.insert(samples_.end(), samples.begin(), samples.end());
}

void Stream::AcceptFeatures(Matrix features) { features_ = std::move(features); }

Result Stream::Flush() {
  const Engine& engine = model_.engine();
  const ContextScope scope(engine.context);
  Matrix features = std::exchange(features_, {});
  if (const auto length = static_cast<int32_t>(samples_.size()); length > 0) {
    audio::Wave wave = engine.front_end.Convert({options_.sample_rate, Matrix(1, length, std::exchange(samples_, {}))});
    features = engine.front_end.Extract(wave.samples.values());
  }
  if (features.empty()) return {};
  engine.front_end.Normalize(options_.speaker_stats, features);

  const int32_t frames = features.rows();
  NetworkScorer scorer(engine.network, std::move(features), options_.ivectors);
  const auto search = engine.searches.Take(engine.search_options);
  search->Start(engine.graph);
  search->Advance(scorer);
  const std::optional<wfst::LatticePath> path = wfst::BestPath(search->RawLattice(search->ReachedFinalState()));
  if (!path) return {};
  VLog(1, "The best path over {} frames costs {}, in {}", frames, path->cost.Total(), NameOf(ActivePrecision()));
  return WordsOnPath(engine, *path, frames);
}

}  // namespace doppio::recognizer
