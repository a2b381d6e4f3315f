// Merges a table of examples into minibatches.
//
// An example type Eg takes part by having, in namespace train:
//   ExampleStructure StructureOf(const Eg&);
//   Eg Merge(std::span<const Eg> members, bool compress);
#pragma once

#include <map>
#include <string>
#include <vector>

#include "nnet3bin/common/tool.h"
#include "train/egs/merge.h"
#include "train/egs/minibatch-size.h"

namespace doppio::nnet3bin {

struct MergeOptions {
  std::string minibatch_size = "256";
  bool compress = false;
  bool multilingual_eg = false;  // For the caller to act on, through key_suffix below.
  float max_padding = 0;         // For the caller to declare, if Merge takes members of unequal length.
  std::string group_by;
};

void Declare(CommandLine& cli, MergeOptions& options);

// The speaker, language or other group of each example, from the table that --group-by names.
class ExampleGroups {
 public:
  explicit ExampleGroups(const std::string& rspecifier);

  // Empty if there is no table. The key of a chunk, "<utterance>-<frame>", falls back on its utterance.
  std::string Of(const std::string& key) const;

 private:
  std::string rspecifier_;
  std::map<std::string, std::string> groups_;
};

// Counts what is merged and what is left over.
class MergeTally {
 public:
  void CountExample() { ++examples_; }
  std::string CountMinibatch(int32_t size);  // Returns its key.

  // Logs the counts, or fails if there was no minibatch.
  void Finish(const MergeOptions& options, const std::string& rspecifier) const;

 private:
  int64_t examples_ = 0;
  int64_t merged_ = 0;
  int64_t minibatches_ = 0;
};

// A group is written as soon as it has the largest allowed size. At the end each gives the largest sizes that fit, and
// the rest is discarded.
template <typename Eg>
void MergeExamples(const MergeOptions& options, const std::string& rspecifier, const std::string& wspecifier,
                   std::string (*key_suffix)(const Eg&) = nullptr) {
  using train::Merge;
  using train::StructureOf;
  const train::MinibatchSizes sizes(options.minibatch_size);
  io::TableWriter<Eg> writer(wspecifier);
  const ExampleGroups labels(options.group_by);
  MergeTally tally;
  const auto write = [&](std::vector<Eg>& group, int32_t size) {
    const Eg minibatch = Merge(std::span<const Eg>(group).first(size), options.compress);
    writer.Write(tally.CountMinibatch(size) + (key_suffix != nullptr ? key_suffix(minibatch) : ""), minibatch);
    group.erase(group.begin(), group.begin() + size);
  };
  std::map<train::ExampleStructure, std::vector<Eg>> groups;
  for (io::TableEntry<Eg>& entry : io::TableReader<Eg>(rspecifier)) {
    tally.CountExample();
    train::ExampleStructure structure =
        WithContext(rspecifier + ": example", entry.key, [&] { return StructureOf(entry.value); });
    if (options.max_padding > 0) structure.Widen(options.max_padding);
    structure.signature += labels.Of(entry.key);
    std::vector<Eg>& group = groups[structure];
    group.push_back(std::move(entry.value));
    if (const int32_t full = sizes.Largest(structure.size); std::ssize(group) == full) write(group, full);
  }
  for (auto& [structure, group] : groups) {
    while (const int32_t size = sizes.Largest(structure.size, static_cast<int32_t>(group.size()))) write(group, size);
  }
  tally.Finish(options, rspecifier);
  writer.Commit();
}

}  // namespace doppio::nnet3bin
