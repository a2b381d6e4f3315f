// The one trainer, for every objective. The same seed, minibatches and number of threads give the same bits.
#pragma once

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/error.h"
#include "train/distributed-options.h"
#include "train/minibatch.h"

namespace doppio {

namespace nnet3 {
struct Pass;
}
namespace train {
class StatisticsPool;
class Updater;
}  // namespace train

struct TrainerOptions {
  int32_t seed = 0;
  float max_param_change = 2;
  float momentum = 0;
  float l2_regularize_factor = 1;
  float backstitch_scale = 0;
  int32_t backstitch_interval = 1;
  float batchnorm_stats_scale = 0.8F;
  bool store_component_stats = true;
  bool zero_component_stats = true;
  int32_t print_interval = 100;
  int32_t min_deriv_time = std::numeric_limits<int32_t>::min();
  int32_t max_deriv_time = std::numeric_limits<int32_t>::max();
  int32_t max_deriv_time_relative = std::numeric_limits<int32_t>::max();
  bool fuse = true;
  int32_t recompute_above = -1;  // In megabytes. If negative, 256 on the CPU, and a quarter of a GPU's memory.
  std::string fixed_coins;
  nnet3::Profile* profile = nullptr;  // If set, gets the time of each command.
  DistributedOptions distributed;
  float muon_factor = 0;  // If not 0, hidden affine layers take Muon's steps, of this times their learning rates.
};

class Trainer {
 public:
  // It works in this context, whichever thread calls it. The network's memory must be on the context's device.
  Trainer(const TrainerOptions& options, Nnet& nnet, Context context = CurrentContext());
  ~Trainer();

  // One step. If the network diverges, the Error says where, and what the likely cause is.
  void Train(const Minibatch& minibatch);

  // After the last step, with several ranks: leaves all with the same model, and with the totals of all.
  void Finish();

  // The totals so far, by output. The second pass of a backstitch step counts as "<output>_backstitch".
  const std::vector<Score>& totals() const { return totals_; }

  // Logs the totals in the form that Kaldi's scripts parse.
  void LogTotals();

 private:
  enum class Phase { kOrdinary, kBackstitchBack, kBackstitchForth };

  void Step(const Minibatch& minibatch, Phase phase);
  void MakeRequest(const Minibatch& minibatch);
  [[noreturn]] void ExplainDivergence(const Minibatch& minibatch, nnet3::Pass pass, const Error& symptom);
  void CheckSameSums();
  bool Average(bool going_on);
  void LogRecent();

  Context context_;
  TrainerOptions options_;
  Nnet& nnet_;
  Coins coins_;
  std::unique_ptr<nnet3::Executor> executor_;
  std::unique_ptr<train::Updater> updater_;
  std::unique_ptr<train::StatisticsPool> statistics_;  // If minibatches are split.
  nnet3::Request request_;
  std::string frame_mover_;  // A component that warps time, if there is one.
  int64_t steps_ = 0;
  int64_t steps_logged_ = 0;
  std::vector<Score> recent_;
  std::vector<Score> totals_;
};

}  // namespace doppio
