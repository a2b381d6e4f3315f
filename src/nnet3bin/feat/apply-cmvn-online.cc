#include "feat/cmvn.h"
#include "io/finite.h"
#include "nnet3bin/common/speakers.h"
#include "recognizer/folder/ivector-config.h"

namespace doppio::nnet3bin {

void ApplyCmvnOnline(CommandLine& cli) {
  cli.Usage("Normalizes each frame by the frames before it, as a live recogniser must.",
            "apply-cmvn-online global_cmvn.stats scp:feats.scp ark:-");
  feat::OnlineCmvnOptions options;
  std::string spk2utt;
  recognizer::Declare(cli, options);
  cli.Add(spk2utt, "spk2utt", "Rspecifier of each speaker's utterances, so that each starts from the earlier ones");
  const auto [stats, input, output] = cli.Parse("global-cmvn-stats", "features-rspecifier", "features-wspecifier");

  const auto global = ReadObject<DoubleMatrix>(stats);
  if (spk2utt.empty()) {
    return MapTable<Matrix>(input, output, "utterance", [&](const std::string&, Matrix& features) {
      CheckFinite(features);
      feat::OnlineCmvn(options, global).Apply(features);
      return std::move(features);
    });
  }
  io::TableWriter<Matrix> writer(output);
  Tally tally(input);
  DoubleMatrix speaker;
  ForEachBySpeaker<Matrix>(spk2utt, input, tally, [&](const std::string& key, const Matrix& raw, bool first) {
    if (first) speaker = {};
    feat::OnlineCmvn cmvn(options, global, speaker);
    feat::AccumulateCmvnStats(raw, {}, speaker);
    Matrix features = raw;
    cmvn.Apply(features);
    writer.Write(key, features);
    tally.Done();
  });
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
