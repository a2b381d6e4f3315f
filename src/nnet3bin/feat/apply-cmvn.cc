#include <optional>
#include <string>

#include "feat/cmvn.h"
#include "io/specifier.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void ApplyCmvn(CommandLine& cli) {
  cli.Usage("Normalizes the means of features, and optionally their variances.",
            "apply-cmvn --utt2spk=ark:utt2spk scp:cmvn.scp scp:feats.scp ark:-");
  feat::CmvnOptions options;
  cli.Add(options.norm_means, "norm-means", "Subtract the mean");
  cli.Add(options.norm_vars, "norm-vars", "Also divide by the standard deviation");
  cli.Add(options.reverse, "reverse", "Undo the normalization instead");
  cli.Add(options.skip_dims, "skip-dims", "Columns to leave alone, as in 13:14:15");
  std::string utt2spk;
  cli.Add(utt2spk, "utt2spk", "Rspecifier of each utterance's speaker, for statistics by speaker");
  const auto [stats, input, output] =
      cli.Parse("stats-rspecifier-or-file", "features-rspecifier", "features-wspecifier");

  if (options.norm_vars && !options.norm_means) Fail("--norm-vars=true needs --norm-means=true");

  io::TableWriter<Matrix> writer(output);
  std::optional<io::TableLookup<DoubleMatrix>> table;
  DoubleMatrix global;
  if (options.norm_means && io::IsTableSpecifier(stats)) {
    table.emplace(stats, utt2spk);
  } else if (options.norm_means) {
    if (!utt2spk.empty())
      Fail("--utt2spk needs a table of statistics, such as '{}:{}'", stats.ends_with(".scp") ? "scp" : "ark", stats);
    global = ReadObject<DoubleMatrix>(stats);
  }
  Tally tally(input);
  for (io::TableEntry<Matrix>& entry : io::TableReader<Matrix>(input)) {
    const DoubleMatrix* found = table ? table->Find(entry.key) : &global;
    if (found == nullptr) {
      tally.Skip(entry.key, "it has no CMVN statistics");
      continue;
    }
    WithContext(input + ": utterance", entry.key, [&] { feat::ApplyCmvnStats(options, *found, entry.value); });
    writer.Write(entry.key, entry.value);
    tally.Done();
  }
  if (table) table->Close();
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
