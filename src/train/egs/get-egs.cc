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

// As in Kaldi, the last row fills in for targets that end early, and overlapping chunks are not weighted.
NnetIo CutOutput(const Matrix& targets, const Chunk& chunk, int32_t factor) {
  Matrix part(chunk.num_frames / factor, targets.cols());
  for (int32_t r = 0; r < part.rows(); ++r) {
    const auto row = targets.Row(std::min(chunk.first_frame / factor + r, targets.rows() - 1));
    std::copy(row.begin(), row.end(), part.Row(r).begin());
  }
  return {"output", FrameIndexes(0, part.rows(), factor), std::move(part)};
}

// `check` turns a stored value into targets that CutOutput takes.
template <typename Stored, typename Check>
void GetExamples(const GetEgsOptions& options, int32_t tolerance, const std::string& features_rspecifier,
                 const std::string& targets_rspecifier, const std::string& wspecifier, Check check) {
  const UtteranceSplitter splitter(options.chunks);
  TableLookup<Stored> lookup(targets_rspecifier);
  TableWriter<Example> writer(wspecifier);
  int64_t written = 0;
  const Tally tally =
      ForEachSourceUtterance(options, features_rspecifier, [&](SourceUtterance& utterance) -> SkipReason {
        const Stored* stored = lookup.Find(utterance.key);
        if (stored == nullptr) return "it has no labels";
        const auto& targets = WithContext(targets_rspecifier, [&]() -> decltype(auto) { return check(*stored); });
        if (SkipReason fault = utterance.CheckLength(targets.rows(), tolerance)) return fault;
        if (targets.rows() == 0) return "it has no labels";
        const std::vector<Chunk> chunks = splitter.Split(utterance.features.rows(), utterance.random);
        if (chunks.empty())
          return fmt::format("its {} frames are too short for --num-frames", utterance.features.rows());
        for (const Chunk& chunk : chunks) {
          Example example{utterance.CutInputs(chunk)};
          example.io.push_back(CutOutput(targets, chunk, options.chunks.frame_subsampling_factor));
          if (options.compress) example.io.back().features.Compress();  // As in Kaldi; sparse targets stay as they are.
          writer.Write(utterance.ChunkKey(chunk), example);
          ++written;
        }
        return std::nullopt;
      });
  lookup.Close();
  tally.Finish();
  writer.Commit();
  Log("Wrote {} examples.", written);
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
  GetExamples<Posterior>(options.common, options.targets_length_tolerance, features_rspecifier, posteriors_rspecifier,
                         wspecifier, [&](const Posterior& posterior) { return ToSparse(posterior, options.num_pdfs); });
}

void DenseEgsOptions::Declare(Flags& flags) {
  flags.Add(common);
  flags.Add(num_targets, "num-targets", "Columns of the targets; if positive, they are checked against it");
  flags
      .Add(targets_length_tolerance, "targets-length-tolerance",
           "Output frames by which the targets' length may be off")
      .AtLeast(0);
}

void GetDenseExamples(const DenseEgsOptions& options, const std::string& features_rspecifier,
                      const std::string& targets_rspecifier, const std::string& wspecifier) {
  GetExamples<Matrix>(options.common, options.targets_length_tolerance, features_rspecifier, targets_rspecifier,
                      wspecifier, [&](const Matrix& targets) -> const Matrix& {
                        if (options.num_targets > 0 && !targets.empty() && targets.cols() != options.num_targets) {
                          Fail("the targets have {} columns, but --num-targets={}", targets.cols(),
                               options.num_targets);
                        }
                        CheckFinite(targets);
                        return targets;
                      });
}

}  // namespace doppio
