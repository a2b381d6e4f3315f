// The loop of the tools that make examples from features.
#pragma once

#include <optional>
#include <string>

#include "base/function-ref.h"
#include "nnet3bin/common/tool.h"
#include "train/egs/frame-targets.h"
#include "train/egs/utterance-source.h"

namespace doppio::nnet3bin {

void Declare(CommandLine& cli, train::GetEgsOptions& options);

// The reason for skipping an utterance, or nothing if examples were made of it.
using SkipReason = std::optional<std::string>;

// Calls make_examples on each utterance that has usable inputs. Errors get the utterance's key. The caller closes its
// own lookups, and then calls Finish() on the result.
Tally ForEachSourceUtterance(const train::GetEgsOptions& options, const std::string& features_rspecifier,
                             FunctionRef<SkipReason(train::SourceUtterance&)> make_examples);

// `check` turns a stored value into targets that CutTargets takes.
template <typename Stored, typename Check>
void GetFrameExamples(const train::GetEgsOptions& options, int32_t tolerance, const std::string& features_rspecifier,
                      const std::string& targets_rspecifier, const std::string& wspecifier, Check check) {
  const train::UtteranceSplitter splitter(options.chunks);
  io::TableLookup<Stored> lookup(targets_rspecifier);
  io::TableWriter<Example> writer(wspecifier);
  int64_t written = 0;
  const Tally tally =
      ForEachSourceUtterance(options, features_rspecifier, [&](train::SourceUtterance& utterance) -> SkipReason {
        const Stored* stored = lookup.Find(utterance.key);
        if (stored == nullptr) return "it has no labels";
        const auto& targets = WithContext(targets_rspecifier, [&]() -> decltype(auto) { return check(*stored); });
        if (SkipReason fault = utterance.CheckLength(targets.rows(), tolerance)) return fault;
        if (targets.rows() == 0) return "it has no labels";
        const std::vector<train::Chunk> chunks = splitter.Split(utterance.features.rows(), utterance.random);
        if (chunks.empty())
          return fmt::format("its {} frames are too short for --num-frames", utterance.features.rows());
        for (const train::Chunk& chunk : chunks) {
          Example example{utterance.CutInputs(chunk)};
          example.io.push_back(train::CutTargets(targets, chunk, options.chunks.frame_subsampling_factor));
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

}  // namespace doppio::nnet3bin
