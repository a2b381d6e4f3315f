#include <set>

#include "nnet3bin/common/tool.h"
#include "wfst/lattice-io.h"

namespace doppio::nnet3bin {

void LatticeCopy(CommandLine& cli) {
  cli.Usage("Copies lattices, or some of them, between binary and text and between the two kinds.",
            "lattice-copy ark:lat.ark ark,t:-");
  std::string include;
  std::string exclude;
  bool compact = true;
  bool ignore_missing = false;
  cli.Add(include, "include", "Copy only the keys that begin the lines of this file");
  cli.Add(exclude, "exclude", "Copy all but the keys that begin the lines of this file");
  cli.Add(compact, "write-compact", "Write compact lattices");
  cli.Add(ignore_missing, "ignore-missing", "Succeed even if nothing is copied");
  const auto [input, output] = cli.Parse("lattice-rspecifier", "lattice-wspecifier");
  if (!include.empty() && !exclude.empty()) Fail("give --include or --exclude, not both");

  const std::string list = include + exclude;
  std::set<std::string> listed;
  if (!list.empty()) ForEachLine(list, [&](std::string_view line) { listed.emplace(SplitWords(line)[0]); });
  io::TableWriter<wfst::AnyLattice> writer(output);
  Tally tally(list.empty() ? input : fmt::format("{}, as selected by {}", input, list), "lattices");
  for (auto& [key, lattice] : io::TableReader<wfst::AnyLattice>(input)) {
    if (listed.contains(key) == include.empty()) continue;
    wfst::ConvertLattice(lattice, compact);
    writer.Write(key, lattice);
    tally.Done();
  }
  if (tally.done() > 0 || !ignore_missing) tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
