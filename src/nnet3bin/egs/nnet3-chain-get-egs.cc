#include <algorithm>
#include <cstdlib>
#include <optional>

#include "chain/make-supervision.h"
#include "chain/normalizer.h"
#include "io/finite.h"
#include "nnet3bin/egs/get-egs.h"
#include "train/chain/chain-example.h"

namespace doppio::nnet3bin {
namespace {

struct ChainEgsOptions {
  train::GetEgsOptions common;
  std::string transition_model;  // Makes the examples unconstrained.
  std::string deriv_weights;
  float normalization_fst_scale = 1;
  int32_t supervision_length_tolerance = 1;
  bool long_key = false;
};

struct ChainEgsFiles {
  std::string normalization_fst;  // May be empty.
  std::string supervision;
  std::string examples;
};

// A chunk that cannot be trained on is left out with a warning that gives the reason, and counted.
class ChunkCutter {
 public:
  ChunkCutter(const ChainEgsOptions& options, const ChainEgsFiles& files)
      : options_(options), splitter_(options.common.chunks), supervisions_(files.supervision), writer_(files.examples) {
    if (!files.normalization_fst.empty())
      normalizer_ = chain::ReadNormalizer(files.normalization_fst, options.normalization_fst_scale);
    if (!options.transition_model.empty()) model_ = hmm::ReadTransitionModel(options.transition_model);
    if (!options.deriv_weights.empty()) deriv_weights_.emplace(options.deriv_weights);
  }

  SkipReason Cut(train::SourceUtterance& utterance) {
    const chain::Supervision* supervision = supervisions_.Find(utterance.key);
    if (supervision == nullptr) return "it has no supervision";
    const int32_t output_frames = supervision->MaxFrames();
    if (SkipReason fault = utterance.CheckLength(output_frames, options_.supervision_length_tolerance)) return fault;
    const Vector* weights = deriv_weights_ ? deriv_weights_->Find(utterance.key) : nullptr;
    if (deriv_weights_ && weights == nullptr) return "it has no derivative weights";
    if (weights != nullptr && std::abs(std::ssize(*weights) - output_frames) > options_.supervision_length_tolerance) {
      return fmt::format("it has {} derivative weights for {} output frames", weights->size(), output_frames);
    }
    if (weights != nullptr && FindNonFinite(*weights)) Fail("a derivative weight is NaN or infinite");

    const int32_t frames = std::min(utterance.features.rows(), output_frames * Factor());
    const std::vector<train::Chunk> chunks = splitter_.Split(frames, utterance.random);
    if (chunks.empty()) return fmt::format("its {} frames are too short for --num-frames", frames);
    const int64_t written_before = written_;
    for (const train::Chunk& chunk : chunks) {
      const SkipReason reason = chain::WhyUnusable([&] { WriteChunk(utterance, chunk, *supervision, weights); });
      if (reason) Warn("Dropping chunk '{}': {}", utterance.ChunkKey(chunk), *reason);
      ++(reason ? dropped_ : written_);
    }
    return written_ > written_before ? SkipReason() : "all its chunks were dropped";
  }

  void Finish(const Tally& tally) {
    supervisions_.Close();
    if (deriv_weights_) deriv_weights_->Close();
    tally.Finish();
    writer_.Commit();
    Log("Wrote {} examples, and dropped {}.", written_, dropped_);
  }

 private:
  int32_t Factor() const { return options_.common.chunks.frame_subsampling_factor; }

  void WriteChunk(train::SourceUtterance& utterance, train::Chunk chunk, const chain::Supervision& whole,
                  const Vector* weights) {
    const int32_t begin = chunk.first_frame / Factor();
    chain::Supervision supervision = chain::CutSupervision(whole, begin, begin + chunk.num_frames / Factor());
    if (model_)
      supervision =
          chain::MakeUnconstrained(supervision, *model_, Random(static_cast<int64_t>(utterance.random.Bits())));
    if (normalizer_) normalizer_->Apply(supervision);
    for (size_t t = 0; weights != nullptr && t < chunk.output_weights.size(); ++t) {
      chunk.output_weights[t] *= begin + t < weights->size() ? (*weights)[begin + t] : 0;
    }
    std::string key = utterance.ChunkKey(chunk);
    if (options_.long_key)
      key += fmt::format("-{}-{}-{}-v1", chunk.left_context, chunk.num_frames, chunk.right_context);
    writer_.Write(key, train::MakeExample(utterance, chunk, std::move(supervision)));
  }

  const ChainEgsOptions& options_;
  train::UtteranceSplitter splitter_;
  std::optional<chain::Normalizer> normalizer_;
  std::optional<hmm::TransitionModel> model_;
  io::TableLookup<chain::Supervision> supervisions_;
  std::optional<io::TableLookup<Vector>> deriv_weights_;
  io::TableWriter<train::ChainExample> writer_;
  int64_t written_ = 0;
  int64_t dropped_ = 0;
};

}  // namespace

void Nnet3ChainGetEgs(CommandLine& cli) {
  cli.Usage(
      "Cuts features and LF-MMI supervision into chain examples. Without normalization.fst, pass them through "
      "nnet3-chain-normalize-egs before training.",
      "nnet3-chain-get-egs --frame-subsampling-factor=3 --num-frames=150,110,100 --left-context=16 "
      "--right-context=16 normalization.fst scp:feats.scp ark,s,cs:supervision.ark ark:cegs.ark");
  ChainEgsOptions options;
  Declare(cli, options.common);
  cli.Add(options.transition_model, "transition-model",
          "Makes unconstrained examples, from supervision that was made with --convert-to-pdfs=false");
  cli.Add(options.deriv_weights, "deriv-weights-rspecifier",
          "For each utterance, a derivative weight per output frame");
  cli.Add(options.normalization_fst_scale, "normalization-fst-scale", "Scale on the costs of normalization.fst")
      .AtLeast(0);
  cli.Add(options.supervision_length_tolerance, "supervision-length-tolerance",
          "Output frames by which lengths may be off")
      .AtLeast(0);
  cli.Add(options.long_key, "long-key", "Add the contexts and the length to each key");
  std::vector<std::string> files =
      cli.ParseBetween(3, 4, "[<normalization-fst>] <features-rspecifier> <supervision-rspecifier> <egs-wspecifier>");
  if (files.size() == 3) files.insert(files.begin(), "");

  ChunkCutter cutter(options, {files[0], files[2], files[3]});
  cutter.Finish(ForEachSourceUtterance(options.common, files[1],
                                       [&](train::SourceUtterance& utterance) { return cutter.Cut(utterance); }));
}

}  // namespace doppio::nnet3bin
