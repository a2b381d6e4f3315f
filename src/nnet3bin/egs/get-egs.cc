#include "nnet3bin/egs/get-egs.h"

#include "feat/dimensions.h"

namespace doppio::nnet3bin {
namespace {

SkipReason CheckIvectors(const train::SourceUtterance& utterance) {
  const Matrix* ivectors = utterance.ivectors;
  if (ivectors == nullptr || ivectors->empty()) return "it has no i-vectors";
  WithContext("i-vectors", [&] { CheckFinite(*ivectors); });
  const train::GetEgsOptions& options = utterance.options;
  const int64_t covered = int64_t{ivectors->rows()} * options.online_ivector_period;
  if (std::abs(covered - utterance.features.rows()) <= options.length_tolerance) return std::nullopt;
  return fmt::format("it has {} frames, but {} i-vectors with a period of {} cover {} (--length-tolerance={})",
                     utterance.features.rows(), ivectors->rows(), options.online_ivector_period, covered,
                     options.length_tolerance);
}

}  // namespace

void Declare(CommandLine& cli, train::GetEgsOptions& options) {
  train::ChunkOptions& chunks = options.chunks;
  cli.Add(chunks.num_frames, "num-frames",
          "Chunk lengths, as in 150,110,100: the usual one, then others that help fit an utterance; -1 for whole ones");
  cli.Add(chunks.num_frames_overlap, "num-frames-overlap", "Frames by which chunks of the usual length should overlap")
      .Between(0, train::ChunkOptions::kMostFrames);
  cli.Add(chunks.left_context, "left-context", "Input frames before each chunk")
      .Between(0, train::ChunkOptions::kMostFrames);
  cli.Add(chunks.right_context, "right-context", "Input frames after each chunk")
      .Between(0, train::ChunkOptions::kMostFrames);
  cli.Add(chunks.left_context_initial, "left-context-initial",
          "If not negative, the left context of an utterance's first chunk")
      .AtMost(train::ChunkOptions::kMostFrames);
  cli.Add(chunks.right_context_final, "right-context-final",
          "If not negative, the right context of an utterance's last chunk")
      .AtMost(train::ChunkOptions::kMostFrames);
  cli.Add(chunks.frame_subsampling_factor, "frame-subsampling-factor", "Input frames per output frame")
      .Between(1, train::ChunkOptions::kMostFrames);
  cli.Add(options.compress, "compress", "Store the inputs with lossy compression");
  cli.Add(options.online_ivectors, "online-ivectors", "Rspecifier of i-vectors: a matrix for each utterance");
  cli.Add(options.online_ivectors, "ivectors", "The same as --online-ivectors");
  cli.Add(options.online_ivector_period, "online-ivector-period", "Frames per i-vector").Positive();
  cli.Add(options.length_tolerance, "length-tolerance", "Frames by which features and i-vectors may differ in length")
      .AtLeast(0);
  cli.Add(options.srand, "srand", "Random seed");
}

Tally ForEachSourceUtterance(const train::GetEgsOptions& options, const std::string& features_rspecifier,
                             FunctionRef<SkipReason(train::SourceUtterance&)> make_examples) {
  std::optional<io::TableLookup<Matrix>> ivectors;
  if (!options.online_ivectors.empty()) ivectors.emplace(options.online_ivectors);
  Tally tally(features_rspecifier);
  io::TableReader<GeneralMatrix> reader(features_rspecifier);
  int32_t dim = 0;
  for (const io::TableEntry<GeneralMatrix>& entry : reader) {
    const GeneralMatrix& features = entry.value;
    const SkipReason reason = WithContext("utterance", entry.key, [&]() -> SkipReason {
      if (features.rows() == 0) return "it has no frames";
      WithContext(reader.origin(), [&] { CheckFinite(features); });
      if (dim != 0)
        WithContext(reader.origin(),
                    [&] { feat::CheckFeatureDim(features.cols(), dim, "earlier ones have", features.rows()); });
      dim = features.cols();
      train::SourceUtterance utterance{options, entry.key, features, ivectors ? ivectors->Find(entry.key) : nullptr,
                                       Random(RandomStream(options.srand).Fork(entry.key))};
      const SkipReason fault = ivectors ? CheckIvectors(utterance) : std::nullopt;
      return fault ? fault : make_examples(utterance);
    });
    reason ? tally.Skip(entry.key, *reason) : tally.Done();
  }
  if (ivectors) ivectors->Close();
  return tally;
}

}  // namespace doppio::nnet3bin
