#pragma once

#include <optional>
#include <span>
#include <vector>

#include "audio/resample.h"
#include "base/error.h"
#include "feat/ivector/ivectors.h"
#include "recognizer/engine/endpoints.h"
#include "recognizer/engine/score-stream.h"
#include "recognizer/engine/sentence.h"

namespace doppio::recognizer {

struct SessionOptions {
  SentenceOptions sentence;  // Its lattice beam is set by the session.
  Endpoints endpoints;
  Adaptation adaptation;
  feat::Ivectors ivectors;     // From a table, in place of the extractor's.
  DoubleMatrix speaker_stats;  // For a model that normalizes by speaker; if empty, the utterance's own.

  // If set, all of the audio is one search with these options, and no sentences come.
  std::optional<SearchOptions> one_search;
};

// One channel of one utterance, from its samples to its sentences. The engine's context must be current. With a model
// that needs the whole utterance, all the search is done after End.
class Session : Pinned {
 public:
  // The engine and the graph must outlive this.
  Session(const Engine& engine, const decoder::SearchGraph& graph, SessionOptions options);

  // More alternatives widen the lattice, from the next sentence on if one is under way.
  void Change(int32_t alternatives, Endpoints endpoints);

  // These three leave the network and the search to Advance. The rate must not change.
  void Accept(std::span<const float> samples, int32_t sample_rate);
  void AcceptFeatures(Matrix features);
  void End();

  // Decodes all that is ready, for sessions of one engine. An Error in one of them stops only that, and is kept.
  static void Advance(std::span<Session* const> sessions);

  // Whether Advance has finished what there is, and the input has ended.
  bool done() const { return done_; }

  // The sentences that have ended and have not been taken, without the silent ones. These three throw an Error that was
  // kept. The last is as Stream::IsAtEndpoint.
  const std::vector<Result>& sentences() const;
  std::vector<Result> TakeSentences(size_t most = SIZE_MAX);
  bool IsDue() const;

  // Ends the sentence that is under way, if it has words.
  void Cut();

  // No word that is still to be taken begins earlier.
  double FirstUntakenSecond() const;

  // The best guess at the sentence that is under way.
  Hypothesis Partial() const {
    return done_ ? Hypothesis() : WordsOnPath(engine_, BestPathOf(search_, false), place());
  }

  const BeamSearch& search() const { return search_; }
  Place place() const { return {first_output_, scores_ ? scores_->frames() : whole_.end()}; }
  Adaptation adaptation() const { return scores_ ? scores_->adaptation() : Adaptation(); }

 private:
  void AcceptConverted(std::span<const float> samples);
  bool PrepareChunk();
  void ScoreWhole();
  void Decode(const Matrix& scores);
  bool IsAtEndpoint() const;
  bool HasWords() const;
  void StartSearch();
  void EndSentence();
  void Guard(FunctionRef<void()> work);

  const Engine& engine_;
  const decoder::SearchGraph& graph_;
  SessionOptions options_;
  std::optional<audio::Resampler> resampler_;
  std::optional<ScoreStream> scores_;  // Without it, the features wait in the next two.
  feat::FeatureStream whole_features_;
  feat::FrameQueue whole_;
  decoder::EndpointOptions endpoint_;
  BeamSearch search_;
  int64_t first_output_ = 0;
  int64_t outputs_taken_ = 0;  // Where the search began when all was last taken.
  bool ended_ = false;
  bool done_ = false;
  std::vector<Result> sentences_;
  std::optional<Error> failure_;
};

}  // namespace doppio::recognizer
