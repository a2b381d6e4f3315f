#include "train/egs/utterance-source.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/integer-math.h"

namespace doppio {
namespace {

SkipReason CheckIvectors(const SourceUtterance& utterance) {
  const Matrix* ivectors = utterance.ivectors;
  if (ivectors == nullptr || ivectors->empty()) return "it has no i-vectors";
  WithContext("i-vectors", [&] { CheckFinite(*ivectors); });
  const GetEgsOptions& options = utterance.options;
  const int64_t covered = int64_t{ivectors->rows()} * options.online_ivector_period;
  if (std::abs(covered - utterance.features.rows()) <= options.length_tolerance) return std::nullopt;
  return fmt::format("it has {} frames, but {} i-vectors with a period of {} cover {} (--length-tolerance={})",
                     utterance.features.rows(), ivectors->rows(), options.online_ivector_period, covered,
                     options.length_tolerance);
}

}  // namespace

void GetEgsOptions::Declare(Flags& flags) {
  flags.Add(chunks);
  flags.Add(compress, "compress", "Store the inputs with lossy compression");
  flags.Add(online_ivectors, "online-ivectors", "Rspecifier of i-vectors: a matrix for each utterance");
  flags.Add(online_ivectors, "ivectors", "The same as --online-ivectors");
  flags.Add(online_ivector_period, "online-ivector-period", "Frames per i-vector").Positive();
  flags.Add(length_tolerance, "length-tolerance", "Frames by which features and i-vectors may differ in length")
      .AtLeast(0);
  flags.Add(srand, "srand", "Random seed");
}

std::vector<NnetIo> SourceUtterance::CutInputs(const Chunk& chunk) {
  const int32_t first = chunk.first_frame - chunk.left_context;
  const int32_t count = chunk.left_context + chunk.num_frames + chunk.right_context;
  const int32_t frames = features.rows();
  std::vector<int32_t> rows(count);
  for (int32_t i = 0; i < count; ++i) rows[i] = std::clamp(first + i, 0, frames - 1);
  std::vector<NnetIo> inputs;
  inputs.push_back({"input", FrameIndexes(-chunk.left_context, count), features.SelectRows(rows)});
  if (ivectors != nullptr) {
    // As in Kaldi, the frame is drawn from a span as long as the utterance, not the chunk.
    const int32_t frame = random.Integer(first, first + frames - 1);
    const auto row = ivectors->Row(std::clamp(frame / options.online_ivector_period, 0, ivectors->rows() - 1));
    inputs.push_back({"ivector", FrameIndexes(0, 1), Matrix(1, ivectors->cols(), Vector(row.begin(), row.end()))});
  }
  for (NnetIo& input : inputs) {
    if (options.compress) input.features.Compress();
  }
  return inputs;
}

std::string SourceUtterance::ChunkKey(const Chunk& chunk) const { return fmt::format("{}-{}", key, chunk.first_frame); }

std::optional<std::string> SourceUtterance::CheckLength(int32_t output_frames, int32_t tolerance) const {
  const int32_t factor = options.chunks.frame_subsampling_factor;
  const int32_t expected = CeilDiv(features.rows(), factor);
  if (std::abs(output_frames - expected) <= tolerance) return std::nullopt;
  return fmt::format("the length of its labels is {}, but its {} frames need {} at --frame-subsampling-factor={}",
                     output_frames, features.rows(), expected, factor);
}

Tally ForEachSourceUtterance(const GetEgsOptions& options, const std::string& features_rspecifier,
                             FunctionRef<SkipReason(SourceUtterance&)> make_examples) {
  std::optional<TableLookup<Matrix>> ivectors;
  if (!options.online_ivectors.empty()) ivectors.emplace(options.online_ivectors);
  Tally tally(features_rspecifier);
  TableReader<GeneralMatrix> reader(features_rspecifier);
  int32_t dim = 0;
  for (const TableEntry<GeneralMatrix>& entry : reader) {
    const GeneralMatrix& features = entry.value;
    const SkipReason reason = WithContext("utterance", entry.key, [&]() -> SkipReason {
      if (features.rows() == 0) return "it has no frames";
      WithContext(reader.origin(), [&] { CheckFinite(features); });
      if (dim != 0 && features.cols() != dim) {
        Fail("{}: the features have dimension {}, but earlier ones have {}", reader.origin(), features.cols(), dim);
      }
      dim = features.cols();
      SourceUtterance utterance{options, entry.key, features, ivectors ? ivectors->Find(entry.key) : nullptr,
                                Random(RandomStream(options.srand).Fork(entry.key))};
      const SkipReason fault = ivectors ? CheckIvectors(utterance) : std::nullopt;
      return fault ? fault : make_examples(utterance);
    });
    reason ? tally.Skip(entry.key, *reason) : tally.Done();
  }
  if (ivectors) ivectors->Close();
  return tally;
}

}  // namespace doppio
