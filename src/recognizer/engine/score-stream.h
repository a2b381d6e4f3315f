// From samples to the network's scores, a chunk at a time.
//
// A chunk's i-vector comes from all the frames that have arrived, so scores depend on when frames count as arrived.
// Kaldi's decoder lets all count that it has been given. A Stream lets just one more chunk's count, whatever it has.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "feat/feature-stream.h"
#include "feat/ivector/ivector-stream.h"
#include "recognizer/engine/engine.h"

namespace doppio::recognizer {

// What a speaker's earlier utterances leave for the next.
struct Adaptation {
  DoubleMatrix cmvn;
  feat::IvectorMemory ivector;
};

// For one utterance, with an engine that has chunks.
class ScoreStream {
 public:
  ScoreStream(const Engine& engine, Adaptation adaptation);

  // At the model's rate.
  void Accept(std::span<const float> samples) { AcceptFeatures(features_.Accept(samples)); }
  void AcceptFeatures(Matrix frames);
  void End();

  void ArriveAll();
  void ArriveForOneChunk();

  // Weights the frames that have arrived, and some before them, by a search that began at this output.
  void WeighSilence(const BeamSearch& search, int64_t first_output);

  // Gets the next chunk's inputs ready, if enough has arrived.
  bool PrepareChunk();

  // Runs the prepared chunks of one engine's streams together. The network's outputs are not yet scores.
  static std::vector<Matrix> RunChunks(std::span<ScoreStream* const> streams);

  // Lets the i-vector follow a new speaker.
  void Fade();

  int64_t frames() const { return inputs_.end(); }
  Adaptation adaptation() const;

 private:
  int64_t FramesNeeded() const { return next_input_ + engine_.chunks->FramesWanted(state_); }

  const Engine& engine_;
  feat::FeatureStream features_;
  std::optional<feat::OnlineCmvn> cmvn_;
  DoubleMatrix speaker_stats_;
  std::optional<feat::IvectorStream> ivectors_;
  feat::FrameQueue inputs_;
  bool ended_ = false;
  int64_t arrived_ = 0;
  bool all_arrived_ = false;
  bool weights_due_ = false;
  int64_t outputs_weighted_ = 0;

  nnet3::ChunkedNetwork::State state_;
  int64_t next_input_;
  int64_t outputs_ = 0;
  Matrix chunk_;
  Vector ivector_;
};

}  // namespace doppio::recognizer
