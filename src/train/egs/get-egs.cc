#include "train/egs/get-egs.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"

namespace doppio {
namespace {

// Labels are sorted, repeated ones added up and those of weight 0 left out.
SparseMatrix ToSparse(const Posterior& posterior, int32_t num_pdfs) {
  SparseMatrix labels(num_pdfs);
  for (auto frame : posterior) {
    std::sort(frame.begin(), frame.end());
    for (size_t i = 0; i < frame.size();) {
      const int32_t label = frame[i].first;
      float weight = 0;
      for (; i < frame.size() && frame[i].first == label; ++i) weight += frame[i].second;
      if (label < 0 || label >= num_pdfs) {
        Fail("frame {} has label {}, but with --num-pdfs={} labels run from 0 to {}", labels.rows(), label, num_pdfs,
             num_pdfs - 1);
      }
      if (!std::isfinite(weight)) Fail("the label weights have {}", DescribeNonFinite(weight, labels.rows(), label));
      if (weight != 0) labels.Add(label, weight);
    }
    labels.EndRow();
  }
  return labels;
}

NnetIo CutOutput(const SparseMatrix& labels, const Chunk& chunk, int32_t factor) {
  SparseMatrix part(labels.cols());
  int32_t row = chunk.first_frame / factor;
  for (const float weight : chunk.output_weights) {
    row < labels.rows() ? part.AppendRow(labels, row, weight) : part.EndRow();  // The labels may end a little early.
    ++row;
  }
  return {"output", FrameIndexes(0, part.rows(), factor), std::move(part)};
}

}  // namespace

void FrameEgsOptions::Declare(Flags& flags) {
  flags.Add(common);
  flags.Add(num_pdfs, "num-pdfs", "Number of classes; required").Positive();
  flags
      .Add(targets_length_tolerance, "targets-length-tolerance", "Output frames by which the labels' length may be off")
      .AtLeast(0);
}

void GetFrameExamples(const FrameEgsOptions& options, const std::string& features_rspecifier,
                      const std::string& posteriors_rspecifier, const std::string& wspecifier) {
  if (options.num_pdfs <= 0) Fail("--num-pdfs is required: the number of classes, at least 1");
  const UtteranceSplitter splitter(options.common.chunks);
  TableLookup<Posterior> posteriors(posteriors_rspecifier);
  TableWriter<Example> writer(wspecifier);
  int64_t written = 0;
  const Tally tally =
      ForEachSourceUtterance(options.common, features_rspecifier, [&](SourceUtterance& utterance) -> SkipReason {
        const Posterior* posterior = posteriors.Find(utterance.key);
        if (posterior == nullptr) return "it has no labels";
        const SparseMatrix labels =
            WithContext(posteriors_rspecifier, [&] { return ToSparse(*posterior, options.num_pdfs); });
        if (SkipReason fault = utterance.CheckLength(labels.rows(), options.targets_length_tolerance)) return fault;
        const std::vector<Chunk> chunks = splitter.Split(utterance.features.rows(), utterance.random);
        if (chunks.empty())
          return fmt::format("its {} frames are too short for --num-frames", utterance.features.rows());
        for (const Chunk& chunk : chunks) {
          Example example{utterance.CutInputs(chunk)};
          example.io.push_back(CutOutput(labels, chunk, options.common.chunks.frame_subsampling_factor));
          writer.Write(utterance.ChunkKey(chunk), example);
          ++written;
        }
        return std::nullopt;
      });
  posteriors.Close();
  tally.Finish();
  writer.Commit();
  Log("Wrote {} examples.", written);
}

}  // namespace doppio
