// Shuffles and samples tables of examples of any type. Each function is all of its tool but the usage text.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/random.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

// With a buffer, each example takes a random slot, and the one that was there is written.
template <typename Eg>
void ShuffleExamples(CommandLine& cli) {
  int32_t srand = 0;
  int32_t buffer_size = 0;
  cli.Add(srand, "srand", "Random seed");
  cli.Add(buffer_size, "buffer-size", "Examples to hold in memory; 0 holds all, for a perfect shuffle").AtLeast(0);
  const auto [rspecifier, wspecifier] = cli.Parse("egs-rspecifier", "egs-wspecifier");

  io::TableWriter<Eg> writer(wspecifier);
  Random random(RandomStream(srand).Fork("shuffle"));
  Tally tally(rspecifier, "examples");
  std::map<uint64_t, io::TableEntry<Eg>> slots;
  for (io::TableEntry<Eg>& entry : io::TableReader<Eg>(rspecifier)) {
    io::TableEntry<Eg>& slot = slots[buffer_size > 0 ? random.Integer(0, buffer_size - 1) : random.Bits()];
    if (!slot.key.empty()) writer.Write(slot.key, slot.value);
    slot = std::move(entry);
    tally.Done();
  }
  for (const auto& [slot, entry] : slots) writer.Write(entry.key, entry.value);
  tally.Finish();
  writer.Commit();
}

// Reservoir sampling: every subset of n is equally likely, and only n are in memory.
template <typename Eg>
void SubsetExamples(CommandLine& cli) {
  int32_t n = 1000;
  int32_t srand = 0;
  bool randomize_order = true;
  cli.Add(n, "n", "Examples to keep").AtLeast(0);
  cli.Add(srand, "srand", "Random seed");
  cli.Add(randomize_order, "randomize-order", "Shuffle those that are kept");
  const auto [rspecifier, wspecifier] = cli.Parse("egs-rspecifier", "egs-wspecifier");

  io::TableWriter<Eg> writer(wspecifier);
  Random random(RandomStream(srand).Fork("subset"));
  Tally tally(rspecifier, "examples");
  std::vector<io::TableEntry<Eg>> kept;
  for (io::TableEntry<Eg>& entry : io::TableReader<Eg>(rspecifier)) {
    tally.Done();
    if (std::ssize(kept) < n) {
      kept.push_back(std::move(entry));
    } else if (const uint64_t slot = random.Bits() % tally.done(); slot < kept.size()) {
      kept[slot] = std::move(entry);
    }
  }
  if (randomize_order) random.Shuffle(kept);
  for (const io::TableEntry<Eg>& entry : kept) writer.Write(entry.key, entry.value);
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
