#include "recognizer/engine/session.h"

#include <algorithm>
#include <utility>

#include "recognizer/engine/batches.h"

namespace doppio::recognizer {
namespace {

// In seconds. A sentence that has grown long ends at the next short pause, and in the end without one.
constexpr float kShortPause = 0.09F;
constexpr float kLongestSentence = 60;

// A model that needs whole utterances was trained without endpoints, so only long recordings get any.
constexpr float kShortestOfWhole = 30;

SearchOptions SearchFor(const Engine& engine, const SessionOptions& options) {
  constexpr float kBeamForAlternatives = 6;
  if (options.one_search) return *options.one_search;
  SearchOptions search = engine.streaming.search;
  if (options.sentence.alternatives > 1) search.lattice_beam = std::max(search.lattice_beam, kBeamForAlternatives);
  search.links_between_prunings = 1 << 15;  // So that a stream stays small.
  return search;
}

// Kaldi's five rules are for silence alone, for three degrees of doubt about the sentence's end, and for its length.
decoder::EndpointOptions RulesFor(const Engine& engine, Endpoints wanted, bool whole) {
  decoder::EndpointOptions endpoint = engine.streaming.endpoint;
  auto& rules = endpoint.rules;
  if (wanted.before_speech > 0) rules[0].min_trailing_silence = wanted.before_speech;
  for (int doubt = 0; doubt < 3; ++doubt) {
    float& pause = rules[1 + doubt].min_trailing_silence;
    if (wanted.after_speech > 0) pause = wanted.after_speech + 0.5F * static_cast<float>(doubt);
    if (wanted.pause_scale > 0) pause *= wanted.pause_scale;
  }
  if (wanted.longest > 0) rules[4].min_utterance_length = wanted.longest;
  for (decoder::EndpointRule& rule : rules) {
    rule.min_trailing_silence = std::max(rule.min_trailing_silence, kShortPause - 1e-3F);
    if (whole) rule.min_utterance_length = std::max(rule.min_utterance_length, kShortestOfWhole);
  }
  return endpoint;
}

}  // namespace

Session::Session(const Engine& engine, const decoder::SearchGraph& graph, SessionOptions options)
    : engine_(engine),
      graph_(graph),
      options_(std::move(options)),
      whole_features_(engine.front_end),
      search_(SearchFor(engine, options_)) {
  if (engine.chunks && options_.ivectors.rows.empty()) scores_.emplace(engine, std::move(options_.adaptation));
  endpoint_ = RulesFor(engine, options_.endpoints, !scores_);
  StartSearch();
}

void Session::StartSearch() {
  const SearchOptions wanted = SearchFor(engine_, options_);
  if (std::exchange(options_.sentence.lattice_beam, wanted.lattice_beam) != wanted.lattice_beam)
    search_ = BeamSearch(wanted);
  search_.Start(graph_);
}

void Session::Change(int32_t alternatives, Endpoints endpoints) {
  options_.sentence.alternatives = alternatives;
  options_.endpoints = endpoints;
  endpoint_ = RulesFor(engine_, endpoints, !scores_);
  if (search_.NumFrames() == 0) StartSearch();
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
  const Matrix scores = engine_.ScoreWhole(std::move(features), options_.ivectors, options_.speaker_stats);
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
  StartSearch();
}

bool Session::HasWords() const {
  bool found = false;
  search_.TraceBack(false, [&](int32_t, int32_t output) { return !(found = output != kEpsilon); });
  return found;
}

void Session::Cut() {
  if (done_ || !HasWords()) return;
  Guard([&] { EndSentence(); });
  if (scores_) scores_->Fade();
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
  const size_t most_at_once = ActiveGpu() != nullptr ? kBatchOnGpu : 16;  // More would not stay in the CPU's cache.
  for (size_t first = 0; first < sessions.size(); first += most_at_once) {
    const std::span<Session* const> group = sessions.subspan(first, std::min(most_at_once, sessions.size() - first));
    while (true) {
      std::vector<Session*> ready(group.size());
      ForEachInBatch(std::ssize(group), [&](int64_t i) {
        group[i]->Guard([&] { ready[i] = !group[i]->done_ && group[i]->PrepareChunk() ? group[i] : nullptr; });
      });
      std::erase(ready, nullptr);
      if (ready.empty()) break;
      std::vector<ScoreStream*> streams;
      streams.reserve(ready.size());
      for (Session* session : ready) streams.push_back(&*session->scores_);
      std::vector<Matrix> outputs = ScoreStream::RunChunks(streams);
      ForEachInBatch(std::ssize(ready), [&](int64_t i) {
        ready[i]->Guard([&] {
          ready[i]->engine_.network.ToScores(outputs[i]);
          ready[i]->Decode(outputs[i]);
        });
      });
    }
  }
}

const std::vector<Result>& Session::sentences() const {
  if (failure_) throw Error(*failure_);
  return sentences_;
}

std::vector<Result> Session::TakeSentences(size_t most) {
  const auto end = sentences_.begin() + static_cast<ptrdiff_t>(std::min(most, sentences().size()));
  std::vector<Result> taken(std::make_move_iterator(sentences_.begin()), std::make_move_iterator(end));
  sentences_.erase(sentences_.begin(), end);
  if (sentences_.empty()) outputs_taken_ = first_output_;
  return taken;
}

bool Session::IsDue() const {
  if (sentences().empty() && first_output_ == outputs_taken_) return false;
  return !HasWords() || engine_.SecondsOf(first_output_ - outputs_taken_) >= endpoint_.rules[4].min_utterance_length;
}

double Session::FirstUntakenSecond() const {
  return sentences_.empty() ? engine_.SecondsOf(first_output_) : sentences_[0].words[0].begin;
}

}  // namespace doppio::recognizer
