#pragma once

#include "support/graphs.h"
#include "wfst/lattice-io.h"

namespace doppio::testing {

// Each word sequence within the beam in one archive of ten lattices is in the other, at the same cost.
inline void ExpectSameLattices(const std::string& ours, const std::string& kaldi, float beam, float tolerance) {
  const auto costs = [](const wfst::CompactLattice& lattice, float width) {
    std::map<Labels, float> best;
    for (const wfst::LatticePath& path :
         PathsOf(lattice, wfst::BestPath(wfst::ToLattice(lattice)).value().cost.Total() + width)) {
      float& cost = best.try_emplace(path.words, kInfiniteCost).first->second;
      cost = std::min(cost, path.cost.Total());
    }
    return best;
  };
  for (const auto& [first, second] : {std::pair(ours, kaldi), std::pair(kaldi, ours)}) {
    io::TableLookup<wfst::CompactLattice> others("ark:" + second);
    int count = 0;
    for (const auto& [key, lattice] : io::TableReader<wfst::CompactLattice>("ark:" + first)) {
      const wfst::CompactLattice* other = others.Find(key);
      ASSERT_NE(other, nullptr) << key;
      const auto found = costs(*other, beam + 2 * tolerance);
      for (const auto& [words, cost] : costs(lattice, beam)) {
        ASSERT_TRUE(found.contains(words)) << second << " lacks a path of " << key << " at cost " << cost;
        ASSERT_NEAR(found.at(words), cost, tolerance) << key;
      }
      ++count;
    }
    EXPECT_EQ(count, 10);
  }
}

}  // namespace doppio::testing
