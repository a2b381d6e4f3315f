#include "train/chain/get-chain-egs.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/integer-math.h"
#include "base/log.h"
#include "chain/make-supervision.h"
#include "chain/normalizer.h"
#include "io/finite.h"
#include "train/chain/chain-example.h"
#include "wfst/fst-io.h"

namespace doppio {
namespace {

std::optional<Normalizer> OptionalNormalizer(const std::string& rxfilename, float scale) {
  if (rxfilename.empty()) return std::nullopt;
  return ReadNormalizer(rxfilename, scale);
}

ChainExample MakeExample(SourceUtterance& utterance, const Chunk& chunk, Supervision supervision) {
  ChainExample example{utterance.CutInputs(chunk)};
  example.outputs.push_back({.t_step = utterance.options.chunks.frame_subsampling_factor,
                             .supervision = std::move(supervision),
                             .deriv_weights = chunk.output_weights});
  return example;
}

class ChunkCutter {
 public:
  ChunkCutter(const ChainEgsOptions& options, const ChainEgsFiles& files)
      : options_(options),
        splitter_(options.common.chunks),
        normalizer_(OptionalNormalizer(files.normalization_fst, options.normalization_fst_scale)),
        supervisions_(files.supervision),
        writer_(files.examples) {
    if (!options.transition_model.empty()) model_ = ReadTransitionModel(options.transition_model);
    if (!options.deriv_weights.empty()) deriv_weights_.emplace(options.deriv_weights);
  }

  SkipReason Cut(SourceUtterance& utterance) {
    const Supervision* supervision = supervisions_.Find(utterance.key);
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
    const std::vector<Chunk> chunks = splitter_.Split(frames, utterance.random);
    if (chunks.empty()) return fmt::format("its {} frames are too short for --num-frames", frames);
    const int64_t written_before = written_;
    for (const Chunk& chunk : chunks) {
      const SkipReason reason = WhyUnusable([&] { WriteChunk(utterance, chunk, *supervision, weights); });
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

  void WriteChunk(SourceUtterance& utterance, Chunk chunk, const Supervision& whole, const Vector* weights) {
    const int32_t begin = chunk.first_frame / Factor();
    Supervision supervision = CutSupervision(whole, begin, begin + chunk.num_frames / Factor());
    if (model_)
      supervision = MakeUnconstrained(supervision, *model_, Random(static_cast<int64_t>(utterance.random.Bits())));
    if (normalizer_) normalizer_->Apply(supervision);
    for (size_t t = 0; weights != nullptr && t < chunk.output_weights.size(); ++t) {
      chunk.output_weights[t] *= begin + t < weights->size() ? (*weights)[begin + t] : 0;
    }
    std::string key = utterance.ChunkKey(chunk);
    if (options_.long_key)
      key += fmt::format("-{}-{}-{}-v1", chunk.left_context, chunk.num_frames, chunk.right_context);
    writer_.Write(key, MakeExample(utterance, chunk, std::move(supervision)));
  }

  const ChainEgsOptions& options_;
  UtteranceSplitter splitter_;
  std::optional<Normalizer> normalizer_;
  std::optional<TransitionModel> model_;
  TableLookup<Supervision> supervisions_;
  std::optional<TableLookup<Vector>> deriv_weights_;
  TableWriter<ChainExample> writer_;
  int64_t written_ = 0;
  int64_t dropped_ = 0;
};

int32_t NearestAllowedLength(std::span<const int32_t> allowed, int32_t frames, int32_t factor) {
  constexpr int32_t kTolerance = 4;
  if (allowed.empty()) return RoundUp(frames, factor);
  const int32_t nearest = *std::min_element(allowed.begin(), allowed.end(), [&](int32_t a, int32_t b) {
    return std::abs(a - frames) < std::abs(b - frames);
  });
  if (std::abs(nearest - frames) > kTolerance) {
    Fail(
        "it has {} frames, but the nearest length in --num-frames is {}, more than {} away; wav-perturb-to-lengths "
        "gives utterances a few lengths, and --num-frames=-1 allows any",
        frames, nearest, kTolerance);
  }
  return nearest;
}

}  // namespace

void ChainEgsOptions::Declare(Flags& flags) {
  flags.Add(common);
  flags.Add(transition_model, "transition-model",
            "Makes unconstrained examples, from supervision that was made with --convert-to-pdfs=false");
  flags.Add(deriv_weights, "deriv-weights-rspecifier", "For each utterance, a derivative weight per output frame");
  flags.Add(normalization_fst_scale, "normalization-fst-scale", "Scale on the costs of normalization.fst").AtLeast(0);
  flags.Add(supervision_length_tolerance, "supervision-length-tolerance", "Output frames by which lengths may be off")
      .AtLeast(0);
  flags.Add(long_key, "long-key", "Add the contexts and the length to each key");
}

void GetChainExamples(const ChainEgsOptions& options, const ChainEgsFiles& files) {
  ChunkCutter cutter(options, files);
  cutter.Finish(ForEachSourceUtterance(options.common, files.features,
                                       [&](SourceUtterance& utterance) { return cutter.Cut(utterance); }));
}

void GetFlatStartExamples(const GetEgsOptions& options, const std::string& transition_model,
                          const ChainEgsFiles& files) {
  const UtteranceSplitter splitter(options.chunks);
  const std::optional<Normalizer> normalizer = OptionalNormalizer(files.normalization_fst, 1);
  const TransitionModel model = ReadTransitionModel(transition_model);
  TableLookup<Fst> graphs(files.supervision);
  TableWriter<ChainExample> writer(files.examples);
  const int32_t factor = options.chunks.frame_subsampling_factor;
  const Tally tally = ForEachSourceUtterance(options, files.features, [&](SourceUtterance& utterance) -> SkipReason {
    const Fst* graph = graphs.Find(utterance.key);
    if (graph == nullptr) return "it has no training graph";
    const int32_t frames = NearestAllowedLength(splitter.lengths(), utterance.features.rows(), factor);
    return WhyUnusable([&] {
      Supervision supervision = MakeFlatStartSupervision(*graph, model, frames / factor);
      if (normalizer) normalizer->Apply(supervision);
      writer.Write(utterance.key, MakeExample(utterance, splitter.Whole(frames), std::move(supervision)));
    });
  });
  graphs.Close();
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
