// Left-biphone trees that are clustered from aligned frames. A frame may be any vector, such as a network's last hidden
// layer; each leaf is modelled by one Gaussian with a diagonal covariance.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "hmm/flat-start-tree.h"
#include "io/matrix.h"

namespace doppio::hmm {

struct BiphoneState {
  int32_t left = 0;  // 0 at the start of an utterance.
  int32_t phone = 0;
  int32_t pdf_class = 0;

  auto operator<=>(const BiphoneState&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct FrameStats {
  double count = 0;
  DoubleVector sums;  // Of x, then of x^2.

  void AddFrame(std::span<const float> frame);
  void Add(const FrameStats& other, double scale = 1);
};

struct ClusterOptions {
  int32_t num_pdfs = 0;       // At most; but each set and pdf class gets one.
  double min_frames = 20;     // Of a leaf that a split makes.
  PhoneSets extra_questions;  // Asked of both phones, such as whether they begin a word.
};

// Starts from a leaf for each set and pdf class, and always makes the split that gains the most likelihood. The
// questions about the left phone come from clustering the sets.
Tree ClusterBiphoneTree(const Topology& topology, const PhoneSets& sets,
                        const std::map<BiphoneState, FrameStats>& stats, const ClusterOptions& options);

}  // namespace doppio::hmm
