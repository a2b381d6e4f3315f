#include "io/general-matrix.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void FeatToLen(CommandLine& cli) {
  cli.Usage("Writes the number of frames of each utterance, or without a second argument prints their sum.",
            "feat-to-len scp:feats.scp ark,t:utt2num_frames");
  const std::vector<std::string> tables = cli.ParseBetween(1, 2, "<features-rspecifier> [<length-wspecifier>]");

  std::optional<io::TableWriter<int32_t>> writer;
  if (tables.size() > 1) writer.emplace(tables[1]);
  Tally tally(tables[0]);
  int64_t total = 0;
  for (const auto& [key, features] : io::TableReader<GeneralMatrix>(tables[0])) {
    if (writer) writer->Write(key, features.rows());
    total += features.rows();
    tally.Done();
  }
  tally.RequireSome();
  writer ? writer->Commit() : fmt::print("{}\n", total);
}

}  // namespace doppio::nnet3bin
