// Shuffles and samples tables of examples of any type.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "io/table.h"
#include "nnet3bin/common/command-line.h"
#include "nnet3bin/common/tally.h"

namespace doppio::nnet3bin {

struct ShuffleOptions {
  int32_t srand = 0;
  int32_t buffer_size = 0;
};

inline void Declare(CommandLine& cli, ShuffleOptions& options) {
  cli.Add(options.srand, "srand", "Random seed");
  cli.Add(options.buffer_size, "buffer-size", "Examples to hold in memory; 0 holds all, for a perfect shuffle")
      .AtLeast(0);
}

// With a buffer, each example takes a random slot, and the one that was there is written.
template <typename Eg>
void ShuffleExamples(const ShuffleOptions& options, const std::string& rspecifier, const std::string& wspecifier) {
  io::TableWriter<Eg> writer(wspecifier);
  Random random(RandomStream(options.srand).Fork("shuffle"));
  Tally tally(rspecifier, "examples");
  std::map<uint64_t, io::TableEntry<Eg>> slots;
  for (io::TableEntry<Eg>& entry : io::TableReader<Eg>(rspecifier)) {
    io::TableEntry<Eg>& slot =
        slots[options.buffer_size > 0 ? random.Integer(0, options.buffer_size - 1) : random.Bits()];
    if (!slot.key.empty()) writer.Write(slot.key, slot.value);
    slot = std::move(entry);
    tally.Done();
  }
  for (const auto& [slot, entry] : slots) writer.Write(entry.key, entry.value);
  tally.Finish();
  writer.Commit();
}

struct SubsetOptions {
  int32_t n = 1000;
  int32_t srand = 0;
  bool randomize_order = true;
};

inline void Declare(CommandLine& cli, SubsetOptions& options) {
  cli.Add(options.n, "n", "Examples to keep").AtLeast(0);
  cli.Add(options.srand, "srand", "Random seed");
  cli.Add(options.randomize_order, "randomize-order", "Shuffle those that are kept");
}

// Reservoir sampling: every subset of n is equally likely, and only n are in memory.
template <typename Eg>
void SubsetExamples(const SubsetOptions& options, const std::string& rspecifier, const std::string& wspecifier) {
  io::TableWriter<Eg> writer(wspecifier);
  Random random(RandomStream(options.srand).Fork("subset"));
  Tally tally(rspecifier, "examples");
  std::vector<io::TableEntry<Eg>> kept;
  for (io::TableEntry<Eg>& entry : io::TableReader<Eg>(rspecifier)) {
    tally.Done();
    if (std::ssize(kept) < options.n) {
      kept.push_back(std::move(entry));
    } else if (const uint64_t slot = random.Bits() % tally.done(); slot < kept.size()) {
      kept[slot] = std::move(entry);
    }
  }
  if (options.randomize_order) random.Shuffle(kept);
  for (const io::TableEntry<Eg>& entry : kept) writer.Write(entry.key, entry.value);
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
