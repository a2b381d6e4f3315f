// The lattice-free MMI objective and its derivatives. With w the supervision's weight, y the network's output, z its
// cross-entropy output and d the derivative weights:
//   objective = w (ln Z_num - ln Z_den)      l2 = -w c |y|^2 / 2      xent = w sum(gamma_num * z)
//   dy = d (w (gamma_num - gamma_den) - w c y - penalty (y - clamp(y)))      dz = d chi w gamma_num
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "chain/denominator-graph.h"
#include "chain/numerator.h"
#include "chain/supervision.h"
#include "cudamatrix/lf-mmi.h"
#include "cudamatrix/memory.h"

namespace doppio::chain {

struct LfMmiOptions {
  float l2_regularize = 0;  // c
  float leaky_hmm_coefficient = 1e-5F;
  float xent_regularize = 0;  // chi
  float out_of_range_regularize = 0.01F;
  float lwf_scale = 0;  // Declared so that it can be refused.
  float lwf_den_scale = 0;
};

// All matrices have a frame for each of the longest sequence's, and a column for each pdf.
struct LfMmiViews {
  ConstCuSubMatrix output;
  CuSubMatrix deriv;                     // Empty if no derivatives are wanted.
  ConstCuSubMatrix xent_output;          // Log-probabilities. May be empty.
  CuSubMatrix xent_deriv;                // May be empty.
  std::span<const float> deriv_weights;  // On the host, one per row. Empty means 1.

  // Kaldi applies the penalty to a random half of the minibatches, at twice its strength.
  bool penalize_out_of_range = false;
};

struct LfMmiResult {
  double objective = 0;
  double l2 = 0;
  double xent = 0;
  double weight = 0;  // w times the number of frames.

  // Why the minibatch had to be left out, if so. As in Kaldi it then counts -10 a frame, and of the derivatives only
  // that of the l2 term is left. An output that is not finite is no such case: it makes the objective NaN.
  std::string failure;
};

// Keeps its buffers, so after the largest minibatch it allocates nothing.
class LfMmi {
 public:
  // The graph must outlive this.
  LfMmi(const DenominatorGraph& graph, const LfMmiOptions& options) : graph_(graph), options_(options) {}

  // It is an Error if the graph, the supervision and the output do not belong together.
  LfMmiResult Compute(const Supervision& supervision, const LfMmiViews& views);

 private:
  void CheckShapes(const Supervision& supervision, const LfMmiViews& views) const;
  void CheckSameOrigin(const Supervision& supervision, std::string& failure);
  ColumnSelection SelectColumns(const Supervision& supervision);
  ConstCuSubVector UploadRowWeights(std::span<const float> deriv_weights);
  RowMask UploadMask(const Supervision& supervision);
  double RunNumerators(const Supervision& supervision, std::string& failure);
  std::span<const int32_t> UploadLengths(const Supervision& supervision);
  void StartDenominator(const Supervision& supervision, const LfMmiViews& views, std::span<const int32_t> lengths,
                        CuSums totals);
  double FinishDenominator(const Supervision& supervision, const LfMmiViews& views, std::string& failure) const;

  const DenominatorGraph& graph_;
  LfMmiOptions options_;
  Arena scratch_;
  bool found_shared_path_ = false;
  int32_t num_foreign_sequences_ = 0;

  // On the host.
  std::vector<Numerator> numerators_;  // By thread.
  std::vector<ColumnSelection::Sequence> selected_;
  std::vector<int32_t> columns_;
  std::vector<int32_t> lengths_;
  std::vector<float> packed_;
  std::vector<float> row_weights_;
  std::vector<uint8_t> valid_;
  std::vector<double> log_probs_;
  std::vector<double> totals_;
};

}  // namespace doppio::chain
