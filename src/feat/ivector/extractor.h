// What the streams of online i-vectors share.
//
// Frames are spliced and multiplied by an LDA matrix, giving z. With the posteriors c_g of the Gaussians, each frame
// adds
//   c_g to N,   c_g M_g^T S_g M_g to Q,   c_g M_g^T S_g z to b,
// where S_g is the precision. With e the prior's mean and l its weight, y solves (Q + l I) y = b + l e. The i-vector is
// y - e.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "feat/ivector/ivector-files.h"
#include "feat/online-cmvn.h"

namespace doppio::feat {

struct ExtractorOptions {
  int32_t ivector_period = 10;
  int32_t num_gselect = 5;
  float min_post = 0.025F;
  float posterior_scale = 0.1F;
  float max_count = 0;  // If positive, the prior's weight grows once N is past it.
  float max_remembered_frames = 1000;
  bool online_cmvn_iextractor = false;  // Whether the statistics use normalized frames, as the posteriors always do.
  bool use_most_recent_ivector = true;  // If not, an estimate is made once in each period.

  int32_t left_context = 4;  // Of the splicing.
  int32_t right_context = 4;
  OnlineCmvnOptions cmvn;
};

struct IvectorStats {
  double count = 0;
  DoubleVector quadratic;  // The lower triangle of Q, row by row.
  DoubleVector linear;

  void Scale(double factor);
};

class IvectorExtractor {
 public:
  // One of a frame's best Gaussians, with its likelihood over that of the very best.
  struct Choice {
    int32_t gaussian;
    float ratio;
  };
  // What a frame adds for one Gaussian.
  struct Share {
    int32_t gaussian;
    float weight;
    const float* frame;
  };

  // Checks that the parts fit together.
  IvectorExtractor(ExtractorOptions options, Matrix lda, DoubleMatrix global_stats, const DiagonalGmm& gmm,
                   const IvectorSubspace& subspace);

  const ExtractorOptions& options() const { return options_; }
  const DoubleMatrix& global_stats() const { return global_stats_; }
  int32_t input_dim() const { return global_stats_.cols() - 1; }
  int32_t dim() const { return dim_; }
  double prior_offset() const { return prior_offset_; }

  // From a row of spliced frames to a row of z.
  Matrix Project(const Matrix& spliced) const;

  // For each row of z, the best first. Those that cannot count at any weight up to `heaviest` are left out.
  std::vector<std::vector<Choice>> Choose(const Matrix& frames, float heaviest) const;

  // Appends the shares of a frame with this weight, which is negative to take a frame back.
  void AddShares(std::span<const Choice> choices, float weight, const float* frame, std::vector<Share>& shares) const;
  void Accumulate(std::vector<Share> shares, IvectorStats& stats) const;

  // Improves y by conjugate gradients. An empty one starts at e.
  void Solve(const IvectorStats& stats, DoubleVector& y) const;

 private:
  ExtractorOptions options_;
  Matrix lda_;
  DoubleMatrix global_stats_;
  int32_t dim_;
  double prior_offset_;
  Matrix scorer_;     // For each Gaussian, the factors of z, of z squared and of 1 in its log-likelihood.
  Matrix linear_;     // For each, S M, row by row.
  Matrix quadratic_;  // For each, the lower triangle of M^T S M.
};

}  // namespace doppio::feat
