#include "recognizer/engine/session.h"

#include <algorithm>
#include <utility>

namespace doppio::recognizer {
namespace {

// In seconds. A sentence that has grown long ends at the next short pause, and in the end without one.
constexpr float kShortPause = 0.09F;
constexpr float kLongestSentence = 60;

// A model that needs whole utterances was trained without endpoints, so only long recordings get any.
constexpr float kShortestOfWhole = 30;

SearchOptions SearchFor(const Engine& engine, SessionOptions& options) {
  constexpr float kBeamForAlternatives = 6;
  if (options.one_search) return *options.one_search;
  SearchOptions search = engine.streaming.search;
  if (options.sentence.alternatives > 1) search.lattice_beam = std::max(search.lattice_beam, kBeamForAlternatives);
  search.links_between_prunings = 1 << 15;  // So that a stream stays small.
  options.sentence.lattice_beam = search.lattice_beam;
  return search;
}

// For a network that needs the whole utterance, and so gets its i-vectors all at once.
feat::Ivectors ExtractAll(const feat::IvectorExtractor& extractor, const Matrix& features) {
  feat::IvectorStream stream(extractor, {}, false);
  stream.Accept(features);
  return {Matrix(1, extractor.dim(), stream.At(features.rows() - 1))};
}

}  // namespace

Session::Session(const Engine& engine, const decoder::SearchGraph& graph, SessionOptions options)
    : engine_(engine),
      graph_(graph),
      options_(std::move(options)),
      whole_features_(engine.front_end),
      endpoint_(engine.streaming.endpoint),
      search_(SearchFor(engine, options_)) {
  if (engine.chunks && options_.ivectors.rows.empty()) scores_.emplace(engine, std::move(options_.adaptation));
  for (decoder::EndpointRule& rule : endpoint_.rules) {
    rule.min_trailing_silence = std::max(rule.min_trailing_silence, kShortPause - 1e-3F);
    if (!scores_) rule.min_utterance_length = std::max(rule.min_utterance_length, kShortestOfWhole);
  }
  search_.Start(graph);
}

void Session::Accept(std::span<const float> samples, int32_t sample_rate) {
  if (!resampler_) resampler_.emplace(sample_rate, engine_.front_end.sample_rate());
  AcceptConverted(resampler_->Accept(samples));
}

void Session::AcceptConverted(std::span<const float> samples) {
  scores_ ? scores_->Accept(samples) : whole_.Append(whole_features_.Accept(samples));
}

void Session::AcceptFeatures(Matrix features) {
  scores_ ? scores_->AcceptFeatures(std::move(features)) : whole_.Append(features);
}

void Session::End() {
  if (resampler_) AcceptConverted(resampler_->Flush());
  scores_ ? scores_->End() : whole_.Append(whole_features_.Flush());
  ended_ = true;
}

void Session::ScoreWhole() {
  if (whole_.end() == 0) return;
  Matrix features = whole_.Rows(0, static_cast<int32_t>(whole_.end()));
  whole_.DropBefore(whole_.end());
  if (engine_.extractor && options_.ivectors.rows.empty()) options_.ivectors = ExtractAll(*engine_.extractor, features);
  engine_.front_end.Normalize(options_.speaker_stats, features);
  const Matrix scores = engine_.network.Compute(features, options_.ivectors);
  for (int32_t t = 0; t < scores.rows(); ++t) {
    search_.Advance(scores.Row(t));
    if (!options_.one_search && t % 8 == 7 && IsAtEndpoint()) EndSentence();
  }
}

bool Session::PrepareChunk() {
  if (scores_) {
    scores_->ArriveForOneChunk();
    scores_->WeighSilence(search_, first_output_);
    if (scores_->PrepareChunk()) return true;
  }
  if (!ended_) return false;
  if (!scores_) ScoreWhole();
  if (!options_.one_search) EndSentence();
  done_ = true;
  return false;
}

bool Session::IsAtEndpoint() const {
  const auto step = static_cast<float>(engine_.SecondsOf(1));
  return static_cast<float>(search_.NumFrames()) * step >= kLongestSentence ||
         IsEndpoint(endpoint_, search_, TrailingSilence(search_, engine_.pauses), step);
}

void Session::Decode(const Matrix& scores) {
  constexpr int32_t kOutputsBetweenFadings = 300;
  search_.Advance(scores);
  if (options_.one_search) {
    if (search_.NumFrames() % kOutputsBetweenFadings < scores.rows()) scores_->Fade();
  } else if (IsAtEndpoint()) {
    EndSentence();
    scores_->Fade();
  }
}

void Session::EndSentence() {
  if (search_.NumFrames() == 0) return;
  Result sentence = FinishSentence(engine_, search_, place(), options_.sentence);
  if (!sentence.words.empty()) sentences_.push_back(std::move(sentence));
  first_output_ += search_.NumFrames();
  search_.Start(graph_);
}

void Session::Guard(FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    failure_ = error;
    done_ = true;
  }
}

void Session::Advance(std::span<Session* const> sessions) {
  constexpr size_t kMostAtOnce = 16;  // More would not stay in the cache.
  for (size_t first = 0; first < sessions.size(); first += kMostAtOnce) {
    const std::span<Session* const> group = sessions.subspan(first, std::min(kMostAtOnce, sessions.size() - first));
    while (true) {
      std::vector<Session*> ready;
      std::vector<ScoreStream*> streams;
      for (Session* session : group) {
        session->Guard([&] {
          if (session->done_ || !session->PrepareChunk()) return;
          ready.push_back(session);
          streams.push_back(&*session->scores_);
        });
      }
      if (ready.empty()) break;
      std::vector<Matrix> outputs = ScoreStream::RunChunks(streams);
      for (size_t i = 0; i < ready.size(); ++i) {
        ready[i]->Guard([&] {
          ready[i]->engine_.network.ToScores(outputs[i]);
          ready[i]->Decode(outputs[i]);
        });
      }
    }
  }
}

std::vector<Result> Session::TakeSentences() {
  if (failure_) throw Error(*failure_);
  return std::exchange(sentences_, {});
}

}  // namespace doppio::recognizer
