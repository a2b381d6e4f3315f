#include "train/egs/frame-targets.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "feat/frames.h"
#include "io/finite.h"

namespace doppio::train {

io::SparseMatrix ToSparse(const io::Posterior& posterior, int32_t num_pdfs) {
  io::SparseMatrix labels(num_pdfs);
  for (auto frame : posterior) {
    std::sort(frame.begin(), frame.end());
    for (size_t i = 0; i < frame.size();) {
      const int32_t label = frame[i].first;
      float weight = 0;
      for (; i < frame.size() && frame[i].first == label; ++i) weight += frame[i].second;
      if (label < 0 || label >= num_pdfs) {
        Fail("frame {} has label {}, but with `num_pdfs`={} labels run from 0 to {}", labels.rows(), label, num_pdfs,
             num_pdfs - 1);
      }
      if (!std::isfinite(weight)) Fail("the label weights have {}", DescribeNonFinite(weight, labels.rows(), label));
      if (weight != 0) labels.Add(label, weight);
    }
    labels.EndRow();
  }
  return labels;
}

NnetIo CutTargets(const io::SparseMatrix& labels, const Chunk& chunk, int32_t factor) {
  io::SparseMatrix part(labels.cols());
  int32_t row = chunk.first_frame / factor;
  for (const float weight : chunk.output_weights) {
    row < labels.rows() ? part.AppendRow(labels, row, weight) : part.EndRow();  // The labels may end a little early.
    ++row;
  }
  return {"output", FrameIndexes(0, part.rows(), factor), std::move(part)};
}

// As in Kaldi, the last row fills in for targets that end early, and overlapping chunks are not weighted.
NnetIo CutTargets(const Matrix& targets, const Chunk& chunk, int32_t factor) {
  Matrix part = feat::PaddedRows(targets, chunk.first_frame / factor, chunk.num_frames / factor);
  return {"output", FrameIndexes(0, part.rows(), factor), std::move(part)};
}

}  // namespace doppio::train
