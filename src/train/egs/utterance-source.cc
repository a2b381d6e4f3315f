#include "train/egs/utterance-source.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/integer-math.h"

namespace doppio::train {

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
  return FormatMessage("the length of its labels is {}, but its {} frames need {} at `frame_subsampling_factor`={}",
                       output_frames, features.rows(), expected, factor);
}

}  // namespace doppio::train
