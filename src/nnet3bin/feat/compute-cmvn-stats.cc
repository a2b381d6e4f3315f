#include <optional>
#include <string>

#include "feat/cmvn.h"
#include "io/specifier.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {
namespace {

class StatsGatherer {
 public:
  StatsGatherer(const std::string& weights_rspecifier, const std::string& features_rspecifier)
      : where_(features_rspecifier + ": utterance"), tally_(features_rspecifier) {
    if (!weights_rspecifier.empty()) weights_.emplace(weights_rspecifier);
  }

  void Add(const std::string& key, const Matrix* features, DoubleMatrix& stats) {
    if (features == nullptr) return tally_.Skip(key, "it has no features");
    if (features->empty()) return tally_.Skip(key, "it has no frames");
    std::span<const float> weights;
    if (weights_) {
      const Vector* found = weights_->Find(key);
      if (found == nullptr) return tally_.Skip(key, "it has no weights");
      if (std::ssize(*found) != features->rows()) {
        return tally_.Skip(key, fmt::format("it has {} frames but {} weights", features->rows(), found->size()));
      }
      weights = *found;
    }
    WithContext(where_, key, [&] { feat::AccumulateCmvnStats(*features, weights, stats); });
    tally_.Done();
  }

  void Finish() {
    if (weights_) weights_->Close();
    tally_.Finish();
  }

 private:
  std::optional<io::TableLookup<Vector>> weights_;
  std::string where_;
  Tally tally_;
};

}  // namespace

void ComputeCmvnStats(CommandLine& cli) {
  cli.Usage(
      "Gathers the statistics for mean and variance normalization: by utterance or speaker to a table, or for all to a "
      "file.",
      "compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark,scp:cmvn.ark,cmvn.scp");
  bool binary = true;
  std::string spk2utt;
  std::string weights;
  cli.Add(binary, "binary", "Write global statistics in binary");
  cli.Add(spk2utt, "spk2utt", "Rspecifier of each speaker's utterances, for statistics by speaker");
  cli.Add(weights, "weights", "Rspecifier of a weight for each frame");
  const auto [input, stats] = cli.Parse("features-rspecifier", "stats-wspecifier-or-file");

  StatsGatherer gatherer(weights, input);
  if (!io::IsTableSpecifier(stats)) {
    if (!spk2utt.empty()) Fail("--spk2utt gives statistics by speaker, so write 'ark:{}'", stats);
    Output output(stats);
    DoubleMatrix sums;
    for (const auto& [key, features] : io::TableReader<Matrix>(input)) gatherer.Add(key, &features, sums);
    gatherer.Finish();
    return output.CommitObject(sums, binary);
  }
  io::TableWriter<DoubleMatrix> writer(stats);
  if (spk2utt.empty()) {
    for (const auto& [key, features] : io::TableReader<Matrix>(input)) {
      DoubleMatrix sums;
      gatherer.Add(key, &features, sums);
      if (!sums.empty()) writer.Write(key, sums);
    }
  } else {
    io::TableLookup<Matrix> features(input);
    for (const auto& [speaker, utterances] : io::TableReader<std::vector<std::string>>(spk2utt)) {
      DoubleMatrix sums;
      for (const std::string& key : utterances) gatherer.Add(key, features.Find(key), sums);
      if (!sums.empty()) writer.Write(speaker, sums);
    }
    features.Close();
  }
  gatherer.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
