#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/integer-math.h"
#include "chain/make-supervision.h"
#include "chain/normalizer.h"
#include "nnet3bin/egs/get-egs.h"
#include "train/chain/chain-example.h"
#include "wfst/fst-io.h"

namespace doppio::nnet3bin {
namespace {

// An utterance is padded or cut by a few frames to this.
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

void Nnet3ChainE2eGetEgs(CommandLine& cli) {
  cli.Usage(
      "Makes one flat-start chain example of each utterance and its training graph. --num-frames lists the "
      "lengths that utterances have, to within 4 frames; -1 allows any.",
      "nnet3-chain-e2e-get-egs --frame-subsampling-factor=3 --num-frames=-1 --left-context=16 --right-context=16 "
      "normalization.fst scp:feats.scp scp:fsts.scp 0.trans_mdl ark:cegs.ark");
  train::GetEgsOptions options;
  Declare(cli, options);
  std::vector<std::string> files = cli.ParseBetween(
      4, 5, "[<normalization-fst>] <features-rspecifier> <graphs-rspecifier> <transition-model> <egs-wspecifier>");
  if (files.size() == 4) files.insert(files.begin(), "");

  const train::UtteranceSplitter splitter(options.chunks);
  std::optional<chain::Normalizer> normalizer;
  if (!files[0].empty()) normalizer = chain::ReadNormalizer(files[0], 1);
  const hmm::TransitionModel model = hmm::ReadTransitionModel(files[3]);
  io::TableLookup<Fst> graphs(files[2]);
  io::TableWriter<train::ChainExample> writer(files[4]);
  const int32_t factor = options.chunks.frame_subsampling_factor;
  const Tally tally = ForEachSourceUtterance(options, files[1], [&](train::SourceUtterance& utterance) -> SkipReason {
    const Fst* graph = graphs.Find(utterance.key);
    if (graph == nullptr) return "it has no training graph";
    const int32_t frames = NearestAllowedLength(splitter.lengths(), utterance.features.rows(), factor);
    return chain::WhyUnusable([&] {
      chain::Supervision supervision = chain::MakeFlatStartSupervision(*graph, model, frames / factor);
      if (normalizer) normalizer->Apply(supervision);
      writer.Write(utterance.key, train::MakeExample(utterance, splitter.Whole(frames), std::move(supervision)));
    });
  });
  graphs.Close();
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
