#include "base/integer-math.h"
#include "feat/ivector/ivector-stream.h"
#include "io/finite.h"
#include "nnet3bin/common/speakers.h"
#include "recognizer/folder/ivector-config.h"

namespace doppio::nnet3bin {
namespace {

// Three columns too many are taken for pitch, which no extractor uses.
Matrix WithoutPitch(const Matrix& features, int32_t dim) {
  if (features.cols() != dim + 3) return features;
  Matrix kept(features.rows(), dim);
  for (int32_t t = 0; t < kept.rows(); ++t) std::copy_n(features.Row(t).begin(), dim, kept.Row(t).begin());
  return kept;
}

Matrix Estimates(feat::IvectorStream& stream, int32_t frames, int32_t step, int32_t dim) {
  constexpr int32_t kFramesAtOnce = 256;
  Matrix ivectors(CeilDiv(frames, step), dim);
  for (int32_t row = 0; row < ivectors.rows(); ++row) {
    stream.Prepare(std::min(RoundUp(row * step + 1, kFramesAtOnce), frames) - 1);
    std::copy_n(stream.At(int64_t{row} * step).begin(), dim, ivectors.Row(row).begin());
  }
  return ivectors;
}

}  // namespace

void IvectorExtractOnline2(CommandLine& cli) {
  cli.Usage(
      "Estimates i-vectors at regular times, each from the frames so far and from the speaker's earlier utterances.",
      "ivector-extract-online2 --config=conf/ivector_extractor.conf ark:spk2utt scp:feats.scp ark:ivectors.ark");
  recognizer::IvectorConfig config;
  bool repeat = false;
  std::string weights_table;
  int32_t tolerance = 0;
  recognizer::Declare(cli, config);
  cli.Add(repeat, "repeat", "Write a row for every frame, and not one for each period");
  cli.Add(weights_table, "frame-weights-rspecifier", "A vector for each utterance, with how much each frame counts");
  cli.Add(tolerance, "length-tolerance", "By how many frames the weights may be too short or too long").AtLeast(0);
  cli.Ignore("num-threads", 8);
  const auto [spk2utt, input, output] = cli.Parse("spk2utt-rspecifier", "features-rspecifier", "ivectors-wspecifier");

  config.options.use_most_recent_ivector = false;
  io::TableWriter<Matrix> writer(output);
  const auto extractor = ReadExtractor(config, [](const std::string& path) { return path; });
  std::optional<io::TableLookup<Vector>> weights;
  if (!weights_table.empty()) weights.emplace(weights_table);
  Tally tally(input);
  feat::IvectorMemory memory;
  ForEachBySpeaker<Matrix>(spk2utt, input, tally, [&](const std::string& key, const Matrix& features, bool first) {
    if (first) memory = {};
    if (features.empty()) return tally.Skip(key, "it has no frames");
    feat::IvectorStream stream(*extractor, memory, weights.has_value());
    if (weights) {
      const Vector* found = weights->Find(key);
      if (found == nullptr) return tally.Skip(key, "it has no frame weights");
      if (std::abs(std::ssize(*found) - features.rows()) > tolerance)
        return tally.Skip(key, fmt::format("it has {} frames, but {} weights", features.rows(), found->size()));
      if (FindNonFinite(*found)) Fail("the weights have NaN or infinite values");
      stream.SetWeights(0, *found);
      stream.SetWeights(features.rows(), {});
    }
    stream.Accept(WithoutPitch(features, extractor->input_dim()));
    writer.Write(key, Estimates(stream, features.rows(), repeat ? 1 : config.options.ivector_period, extractor->dim()));
    memory = stream.Memory();
    tally.Done();
  });
  if (weights) weights->Close();
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
