#include "recognizer/engine/score-stream.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/integer-math.h"
#include "cudamatrix/device.h"
#include "feat/cmvn.h"
#include "feat/dimensions.h"

namespace doppio::recognizer {

ScoreStream::ScoreStream(const Engine& engine, Adaptation adaptation)
    : engine_(engine),
      features_(engine.front_end),
      speaker_stats_(std::move(adaptation.cmvn)),
      next_input_(-engine.chunks->LeftContext()) {
  const feat::FeatureSettings& features = engine.settings.features;
  if (features.cmvn == "online") cmvn_.emplace(features.online_cmvn, features.global_stats, speaker_stats_);
  if (engine.extractor)
    ivectors_.emplace(*engine.extractor, std::move(adaptation.ivector), engine.streaming.silence.active());
}

void ScoreStream::AcceptFeatures(Matrix frames) {
  if (frames.empty()) return;
  feat::CheckFeatureDim(frames.cols(), engine_.model.nnet.InputDim("input"), "the model takes", frames.rows());
  if (ivectors_) ivectors_->Accept(frames);
  if (cmvn_ && engine_.settings.features.online_cmvn.speaker_frames > 0)
    feat::AccumulateCmvnStats(frames, {}, speaker_stats_);
  if (cmvn_) cmvn_->Apply(frames);
  inputs_.Append(frames);
}

void ScoreStream::End() {
  AcceptFeatures(features_.Flush());
  ended_ = true;
}

void ScoreStream::ArriveAll() {
  arrived_ = frames();
  all_arrived_ = ended_;
  weights_due_ = true;
}

void ScoreStream::ArriveForOneChunk() {
  if (FramesNeeded() <= frames()) {
    arrived_ = FramesNeeded();
    weights_due_ = true;
  } else if (ended_) {
    ArriveAll();
  }
}

void ScoreStream::WeighSilence(const BeamSearch& search, int64_t first_output) {
  constexpr int64_t kOutputsRevised = 100;
  const int64_t factor = engine_.settings.frame_subsampling_factor;
  const int64_t end = CeilDiv(arrived_, factor);
  if (!ivectors_ || !engine_.streaming.silence.active() || !std::exchange(weights_due_, false)) return;
  const int64_t begin = std::max(outputs_weighted_ - kOutputsRevised, first_output);
  outputs_weighted_ = end;
  Vector weights;
  for (const float weight :
       SilenceWeights(engine_.streaming.silence, engine_.unweighted, search, static_cast<int32_t>(begin - first_output),
                      static_cast<int32_t>(end - first_output))) {
    weights.insert(weights.end(), factor, weight);
  }
  ivectors_->SetWeights(begin * factor, weights);
}

bool ScoreStream::PrepareChunk() {
  if (all_arrived_ ? outputs_ * engine_.settings.frame_subsampling_factor >= arrived_ : FramesNeeded() > arrived_)
    return false;
  chunk_ = inputs_.Rows(next_input_, engine_.chunks->FramesWanted(state_));
  next_input_ += chunk_.rows();
  inputs_.DropBefore(next_input_);
  if (ivectors_)
    ivector_ = ivectors_->At(arrived_ - 1 - (all_arrived_ ? 0 : engine_.extractor->options().right_context));
  return true;
}

std::vector<Matrix> ScoreStream::RunChunks(std::span<ScoreStream* const> streams) {
  const Engine& engine = streams[0]->engine_;
  const auto executor = engine.executors.Take(engine.chunks->frozen());
  executor->KeepSequencesApart();
  std::map<size_t, std::vector<size_t>> by_step;
  for (size_t i = 0; i < streams.size(); ++i) by_step[streams[i]->state_.step].push_back(i);
  std::vector<Matrix> outputs(streams.size());
  for (const auto& [step, members] : by_step) {
    std::vector<nnet3::ChunkedNetwork::Chunk> chunks;
    for (const size_t i : members) chunks.push_back({&streams[i]->state_, &streams[i]->chunk_, streams[i]->ivector_});
    const ConstCuSubMatrix all = engine.chunks->Advance(*executor, chunks);
    const cudamatrix::Phase phase("scores");
    const Matrix from_gpu = ActiveGpu() != nullptr ? Download(all) : Matrix();  // One wait serves all the streams.
    for (int32_t n = 0; n < std::ssize(members); ++n) {
      ScoreStream& stream = *streams[members[n]];
      const int64_t left =
          CeilDiv<int64_t>(stream.arrived_, engine.settings.frame_subsampling_factor) - stream.outputs_;
      Matrix& output = outputs[members[n]] =
          Matrix(static_cast<int32_t>(std::min<int64_t>(all.frames(), left)), all.cols());
      if (from_gpu.empty())
        Download(all.Frames(0, output.rows()).Sequences(n, 1), {output.data(), {output.rows(), 1, output.cols()}});
      for (int32_t t = 0; t < output.rows() && !from_gpu.empty(); ++t)
        std::copy_n(from_gpu.Row(t * all.sequences() + n).begin(), all.cols(), output.Row(t).begin());
      stream.outputs_ += output.rows();
    }
  }
  return outputs;
}

void ScoreStream::Fade() {
  if (ivectors_) ivectors_->Fade();
}

Adaptation ScoreStream::adaptation() const {
  return {speaker_stats_, ivectors_ ? ivectors_->Memory() : feat::IvectorMemory()};
}

}  // namespace doppio::recognizer
