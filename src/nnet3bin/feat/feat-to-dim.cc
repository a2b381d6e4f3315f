#include "io/general-matrix.h"
#include "io/specifier.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void FeatToDim(CommandLine& cli) {
  cli.Usage("Writes the dimension of the first features to a file, or that of all to a table.",
            "feat-to-dim scp:feats.scp -");
  const auto [input, output] = cli.Parse("features-rspecifier", "dim-wspecifier-or-file");

  io::TableReader<GeneralMatrix> reader(input);
  Tally tally(input);
  if (io::IsTableSpecifier(output)) {
    io::TableWriter<int32_t> writer(output);
    for (const auto& [key, features] : reader) {
      writer.Write(key, features.cols());
      tally.Done();
    }
    tally.RequireSome();
    return writer.Commit();
  }
  for (const auto& [key, features] : reader) {
    if (features.rows() == 0) {
      tally.Skip(key, "it has no frames");
      continue;
    }
    reader.Close();
    Output file(output);
    file.Write(std::to_string(features.cols()) + "\n");
    return file.Commit();
  }
  tally.RequireSome();
}

}  // namespace doppio::nnet3bin
