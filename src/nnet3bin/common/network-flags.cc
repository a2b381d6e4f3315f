#include "nnet3bin/common/network-flags.h"

#include <algorithm>
#include <memory>

#include "nnet3/component/fields.h"

namespace doppio::nnet3bin {
namespace {

void ReportTimes(std::string_view title, const std::map<std::string, double>& times) {
  std::vector<std::pair<double, std::string>> sorted;
  double total = 0;
  for (const auto& [name, seconds] : times) {
    sorted.emplace_back(seconds, name);
    total += seconds;
  }
  std::sort(sorted.rbegin(), sorted.rend());
  std::string text;
  for (const auto& [seconds, name] : sorted)
    text += fmt::format("\n{:9.3f} s {:5.1f}%  {}", seconds, 100 * seconds / total, name);
  Log("Time by {}, {:.3f} s in all:{}", title, total, text);
}

}  // namespace

Profiler::Profiler(CommandLine& cli) {
  cli.Add(enabled_, "profile", "Log the time by kind of kernel and by component");
}

void Profiler::Report() const {
  if (!enabled_) return;
  std::map<std::string, double> by_kind;
  std::map<std::string, double> by_subject;
  for (const auto& [key, seconds] : profile_) {
    by_kind[key.first] += seconds;
    by_subject[key.second.empty() ? key.first : key.second + " " + key.first] += seconds;
  }
  ReportTimes("kernel", by_kind);
  ReportTimes("component", by_subject);
}

void IgnoreCompilerCache(CommandLine& cli, const std::string& name) {
  auto file = std::make_shared<std::string>();
  cli.Add(*file, name, "Ignored with a warning: planning is quick, and needs no cache");
  cli.AfterParsing([file] {
    if (!file->empty()) Warn("Ignoring the compilation cache {}: Doppio needs none", *file);
  });
}

void Declare(CommandLine& cli, nnet3::InferenceOptions& options) {
  cli.Add(options.acoustic_scale, "acoustic-scale", "Multiplies the network's scores");
  cli.Add(options.frames_per_chunk, "frames-per-chunk",
          "Input frames evaluated together, where that affects the result")
      .Between(1, kMaxDim);
  cli.Add(options.frame_subsampling_factor, "frame-subsampling-factor",
          "Input frames per output frame; 3 for chain models")
      .Between(1, kMaxTimeOffset);
  cli.Ignore("debug-computation", false);
  recognizer::IgnoreCompilerFlags(cli, false);
  if (options.chunking == nnet3::InferenceOptions::Chunking::kCarried) {
    cli.Add(options.extra_left_context, "extra-left-context-initial",
            "Frames before the first chunk, beyond what the model needs")
        .Between(0, kMaxTimeOffset);
    return;
  }
  cli.Add(options.extra_left_context, "extra-left-context", "Frames before each chunk, beyond what the model needs")
      .Between(0, kMaxDim);
  cli.Add(options.extra_right_context, "extra-right-context", "Frames after each chunk, beyond what the model needs")
      .Between(0, kMaxDim);
  cli.Add(options.extra_left_context_initial, "extra-left-context-initial",
          "If not negative, replaces --extra-left-context in the first chunk")
      .AtMost(kMaxDim);
  cli.Add(options.extra_right_context_final, "extra-right-context-final",
          "If not negative, replaces --extra-right-context in the last chunk")
      .AtMost(kMaxDim);
  if (options.chunking != nnet3::InferenceOptions::Chunking::kEqual) return;
  cli.Add(options.ensure_exact_final_context, "ensure-exact-final-context",
          "Do not pad an utterance that is shorter than a chunk");
  cli.Ignore("minibatch-size", 128);
  cli.Ignore("edge-minibatch-size", 32);
  cli.Ignore("partial-minibatch-factor", 0.5F);
}

void Declare(CommandLine& cli, data::IvectorOptions& options) {
  cli.Add(options.ivectors, "ivectors", "Table of one i-vector per utterance, or per speaker with --utt2spk");
  cli.Add(options.online_ivectors, "online-ivectors",
          "Table of i-vector matrices, with a row every --online-ivector-period frames");
  cli.Add(options.online_ivector_period, "online-ivector-period", "Frames between the rows of --online-ivectors")
      .AtLeast(0);
  cli.Add(options.utt2spk, "utt2spk", "Table that maps utterances to the keys of --ivectors");
}

}  // namespace doppio::nnet3bin
