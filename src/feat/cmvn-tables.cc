#include "feat/cmvn-tables.h"

#include <optional>

#include "base/error.h"
#include "io/file.h"
#include "io/specifier.h"
#include "io/table.h"
#include "io/tally.h"

namespace doppio {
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
    WithContext(where_, key, [&] { AccumulateCmvnStats(*features, weights, stats); });
    tally_.Done();
  }

  void Finish() {
    if (weights_) weights_->Close();
    tally_.Finish();
  }

 private:
  std::optional<TableLookup<Vector>> weights_;
  std::string where_;
  Tally tally_;
};

}  // namespace

void CmvnStatsOptions::Declare(Flags& flags) {
  flags.Add(binary, "binary", "Write global statistics in binary");
  flags.Add(spk2utt, "spk2utt", "Rspecifier of each speaker's utterances, for statistics by speaker");
  flags.Add(weights, "weights", "Rspecifier of a weight for each frame");
}

void ComputeCmvnTable(const CmvnStatsOptions& options, const std::string& features_rspecifier,
                      const std::string& stats) {
  StatsGatherer gatherer(options.weights, features_rspecifier);
  if (!IsTableSpecifier(stats)) {
    if (!options.spk2utt.empty()) Fail("--spk2utt gives statistics by speaker, so write 'ark:{}'", stats);
    Output output(stats);
    DoubleMatrix sums;
    for (const auto& [key, features] : TableReader<Matrix>(features_rspecifier)) gatherer.Add(key, &features, sums);
    gatherer.Finish();
    return output.CommitObject(sums, options.binary);
  }
  TableWriter<DoubleMatrix> writer(stats);
  if (options.spk2utt.empty()) {
    for (const auto& [key, features] : TableReader<Matrix>(features_rspecifier)) {
      DoubleMatrix sums;
      gatherer.Add(key, &features, sums);
      if (!sums.empty()) writer.Write(key, sums);
    }
  } else {
    TableLookup<Matrix> features(features_rspecifier);
    for (const auto& [speaker, utterances] : TableReader<std::vector<std::string>>(options.spk2utt)) {
      DoubleMatrix sums;
      for (const std::string& key : utterances) gatherer.Add(key, features.Find(key), sums);
      if (!sums.empty()) writer.Write(speaker, sums);
    }
    features.Close();
  }
  gatherer.Finish();
  writer.Commit();
}

void ApplyCmvnTable(const CmvnOptions& options, const std::string& stats, const std::string& utt2spk_rspecifier,
                    const std::string& features_rspecifier, const std::string& wspecifier) {
  TableWriter<Matrix> writer(wspecifier);
  std::optional<TableLookup<DoubleMatrix>> table;
  DoubleMatrix global;
  if (options.norm_means && IsTableSpecifier(stats)) {
    table.emplace(stats, utt2spk_rspecifier);
  } else if (options.norm_means) {
    if (!utt2spk_rspecifier.empty()) Fail("--utt2spk needs a table of statistics, such as 'scp:{}'", stats);
    global = ReadObject<DoubleMatrix>(stats);
  }
  Tally tally(features_rspecifier);
  for (TableEntry<Matrix>& entry : TableReader<Matrix>(features_rspecifier)) {
    const DoubleMatrix* found = table ? table->Find(entry.key) : &global;
    if (found == nullptr) {
      tally.Skip(entry.key, "it has no CMVN statistics");
      continue;
    }
    WithContext(features_rspecifier + ": utterance", entry.key, [&] { ApplyCmvnStats(options, *found, entry.value); });
    writer.Write(entry.key, entry.value);
    tally.Done();
  }
  if (table) table->Close();
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
