// Trees that need no alignment, for training from a flat start.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "hmm/topology.h"
#include "hmm/tree.h"

namespace doppio::hmm {

// Phones that share their pdfs, such as the forms of one phone at different places in a word. Each phone of the
// topology must be in exactly one set.
using PhoneSets = std::vector<std::vector<int32_t>>;

// One pdf for each set and pdf class.
Tree MakeMonophoneTree(const Topology& topology, const PhoneSets& sets);

// One pdf for each set, left context and pdf class, numbered in that order. The contexts are "none" and the sets.
Tree MakeFullBiphoneTree(const Topology& topology, const PhoneSets& sets);

// How often each phone follows each other. The first of an utterance follows phone 0.
class BiphoneCounts {
 public:
  void Add(std::span<const int32_t> phones);
  const std::map<std::pair<int32_t, int32_t>, int64_t>& counts() const { return counts_; }

 private:
  std::map<std::pair<int32_t, int32_t>, int64_t> counts_;
};

struct BiphoneTying {
  int32_t min_biphone_count = 100;   // Rarer contexts of a set share pdfs.
  int32_t min_monophone_count = 20;  // Sets that occur no more often than this share pdfs with each other.
};

Tree MakeTiedBiphoneTree(const Topology& topology, const PhoneSets& sets, const BiphoneCounts& counts,
                         BiphoneTying tying);

}  // namespace doppio::hmm
