#include "train/trainer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/device/gpu.h"
#include "cudamatrix/device/strands.h"
#include "cudamatrix/precision.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/model/operations.h"
#include "nnet3/plan/executor.h"
#include "train/distributed.h"
#include "train/updater.h"

namespace doppio {
namespace {

Coins ParseCoins(std::string_view list) {
  constexpr std::array<std::string_view, 6> kNames{"stats",      "deriv-stats",  "self-repair",
                                                   "constraint", "out-of-range", "none"};
  Coins coins;
  for (const std::string_view name : Split(list, ',')) {
    const auto* known = std::find(kNames.begin(), kNames.end(), name);
    if (known == kNames.end())
      Fail(ErrorKind::kBadSetting, "option `fixed_coins`: there is no coin '{}'.{}", Printable(name),
           DidYouMean(name, kNames));
    coins.fixed = coins.fixed.value_or(0) | Coins::Bit(static_cast<Coin>(known - kNames.begin()));
  }
  return coins;
}

void EndStepOfNorms(float stats_scale, Nnet& nnet) {
  cudamatrix::Strands strands;
  nnet.ForEach<nnet3::BatchNormFamily>(
      [&](int32_t index, nnet3::BatchNormFamily& norm) { strands.Run(index, [&] { norm.EndStep(stats_scale); }); });
}

std::string MeanOf(const Score& score) {
  if (score.l2 == 0) return fmt::format("{:g}", score.objective / score.weight);
  return fmt::format("{:g} + {:g} = {:g}", score.objective / score.weight, score.l2 / score.weight,
                     (score.objective + score.l2) / score.weight);
}

}  // namespace

Trainer::Trainer(const TrainerOptions& options, Nnet& nnet, Context context)
    : context_(std::move(context)), options_(options), nnet_(nnet) {
  const ContextScope scope(context_);
  if (context_.precision == Precision::kInt8)
    Fail(ErrorKind::kBadSetting, "`precision`=int8 is for running a trained model; train in fp32 or bf16");
  WarnIfPrecisionIsMissing();
  coins_ = ParseCoins(options.fixed_coins);
  executor_ = std::make_unique<nnet3::Executor>(nnet);
  updater_ = std::make_unique<train::Updater>(nnet, options.max_param_change, options.muon_factor);
  if (options.momentum > 0 && options.backstitch_scale > 0)
    Fail(ErrorKind::kBadSetting, "`momentum` and `backstitch_training_scale` exclude each other");
  if (options.muon_factor > 0 && (options.momentum > 0 || options.backstitch_scale > 0))
    Fail(ErrorKind::kBadSetting, "`muon_factor` excludes `momentum` and `backstitch_training_scale`");
  if (options.zero_component_stats) ZeroStats(nnet);
  if (options.distributed.Splits() || options.distributed.Averages()) train::CheckRanksHaveSameModel(nnet);
  if (options.distributed.Splits()) statistics_ = std::make_unique<train::StatisticsPool>(nnet);
  if (options.distributed.Averages())
    options_.seed = RandomStream(options.seed).Integer(cluster::CurrentRanks().rank(), 0, 1 << 30);
  executor_->ProfileInto(options_.profile);
  nnet.ForEach<RandomComponent>([&](int32_t index, const RandomComponent& component) {
    if (component.MovesFrames()) frame_mover_ = nnet.ComponentName(index);
  });
}

Trainer::~Trainer() = default;

void Trainer::MakeRequest(const Minibatch& minibatch) {
  request_ = minibatch.request();
  request_.gradient = true;
  request_.fuse = options_.fuse;
  if (options_.recompute_above >= 0) {
    request_.recompute_above = int64_t{options_.recompute_above} << 20;
  } else if (ActiveGpu() != nullptr) {
    request_.recompute_above = ActiveGpu()->MemoryBytes() / 4;
  }
  request_.gradients_last = ActiveGpu() != nullptr && !minibatch.shard().split();  // Else sums over ranks begin early.
  int64_t last_output = std::numeric_limits<int32_t>::min();
  for (nnet3::Request::Io& output : request_.outputs) {
    output.deriv = true;
    last_output = std::max<int64_t>(last_output, output.times.back());
  }
  request_.min_deriv_time = options_.min_deriv_time;
  request_.max_deriv_time = options_.max_deriv_time;
  if (options_.max_deriv_time_relative != std::numeric_limits<int32_t>::max()) {
    request_.max_deriv_time = static_cast<int32_t>(std::clamp<int64_t>(last_output + options_.max_deriv_time_relative,
                                                                       std::numeric_limits<int32_t>::min(),
                                                                       std::numeric_limits<int32_t>::max()));
  }
}

void Trainer::Train(const Minibatch& minibatch) {
  const ContextScope scope(context_);
  WithContext(minibatch.name(), [&] {
    if (!frame_mover_.empty() && minibatch.IsAlignedToFrames()) {
      Fail("component '{}' warps time, which would move frames away from their labels; give it time-warp=0",
           frame_mover_);
    }
    MakeRequest(minibatch);
    const int32_t turn = RandomStream(options_.seed).Fork("backstitch").Integer(0, 0, options_.backstitch_interval - 1);
    if (options_.backstitch_scale > 0 && steps_ % options_.backstitch_interval == turn) {
      Step(minibatch, Phase::kBackstitchBack);
      Step(minibatch, Phase::kBackstitchForth);
    } else {
      Step(minibatch, Phase::kOrdinary);
    }
  });
  if (++steps_ % options_.print_interval == 0) LogRecent();
  if (options_.distributed.Averages() && steps_ % options_.distributed.average_period == 0) Average(true);
}

// Returns whether any rank is going on.
bool Trainer::Average(bool going_on) {
  train::AverageOverRanks(nnet_);
  return cluster::CurrentRanks().SumOnHost(going_on ? 1 : 0) > 0;
}

void Trainer::Finish() {
  const ContextScope scope(context_);
  while (options_.distributed.Averages() && Average(false)) continue;  // Others may have had a minibatch more.
  if (options_.distributed.Splits() || options_.distributed.Averages()) totals_ = train::SumOverRanks(totals_);
}

// Shards may differ in length, and so in the steps of a recurrence.
void Trainer::CheckSameSums() {
  const nnet3::Plan& plan = executor_->plan();
  const auto sums = std::count_if(plan.sites.begin(), plan.sites.end(), [&](const nnet3::Site& site) {
    const int32_t component = nnet_.nodes()[plan.tracks[site.rows.track].node].component;
    return dynamic_cast<const nnet3::BatchNormFamily*>(&nnet_.component(component)) != nullptr;
  });
  cluster::CurrentRanks().Agree(
      FormatMessage("batch normalization inside a recurrence needs equally long sequences, or `distributed`=average"),
      fmt::format("{} steps of it", sums));
}

// Backstitch (Wang et al., 2017) steps against the gradient by alpha, then along the new one by 1 + alpha. Both passes
// see the same masks.
void Trainer::Step(const Minibatch& minibatch, Phase phase) {
  const float alpha = options_.backstitch_scale;
  const Shard& shard = minibatch.shard();
  const float l2_factor =
      options_.l2_regularize_factor * static_cast<float>(shard.split() ? shard.total : minibatch.sequences());
  train::Updater::Rule rule{1 - options_.momentum, 1, l2_factor};
  if (phase == Phase::kBackstitchBack) rule = {-alpha, alpha, 0};
  if (phase == Phase::kBackstitchForth) rule = {1 + alpha, 1 + alpha, l2_factor / (1 + alpha)};
  if (options_.distributed.Averages())
    rule.scale *= static_cast<float>(cluster::CurrentRanks().size());  // The mean undoes this.
  const bool last_pass = phase != Phase::kBackstitchBack;
  const RandomStream random = RandomStream(options_.seed).Fork(steps_);
  const nnet3::Pass pass{.random = random.Fork("nodes"),
                         .coins = coins_,
                         .learner = &nnet_,
                         .store_stats = options_.store_component_stats,
                         .update_running_stats = last_pass,
                         .gradients = updater_->Begin(options_.momentum, !last_pass, shard),
                         .shard = shard};

  minibatch.Load(request_, *executor_);
  if (shard.split()) CheckSameSums();
  executor_->Forward(pass);
  if (shard.split()) statistics_->Share(shard);
  const cudamatrix::Phase objective("objective");
  std::vector<Score> scores = minibatch.Evaluate(*executor_, {true, false, random.Fork("objective"), coins_});
  try {
    for (const Score& score : scores) {
      if (std::isfinite(score.objective + score.l2)) continue;
      throw NumericalError(fmt::format("the objective of '{}' is NaN or infinite", score.output));
    }
    const cudamatrix::Phase backward("backward");
    executor_->Backward(pass);
    if (shard.split()) {
      statistics_->Share(shard);
      updater_->SumOverRanks();
    }
    updater_->Apply(rule);
  } catch (const NumericalError& symptom) {
    ExplainDivergence(minibatch, pass, symptom);
  }

  if (phase != Phase::kBackstitchForth) updater_->Constrain(random.Fork("constraint"), coins_);
  if (last_pass) EndStepOfNorms(options_.batchnorm_stats_scale, nnet_);
  cudamatrix::Submit("update");
  if (shard.idle) return;
  for (Score& score : scores) score.output += phase == Phase::kBackstitchForth ? "_backstitch" : "";
  Accumulate(scores, recent_);
  Accumulate(scores, totals_);
}

// The parameters have not changed yet, so the forward pass can be repeated with checks.
void Trainer::ExplainDivergence(const Minibatch& minibatch, nnet3::Pass pass, const Error& symptom) {
  std::string where = symptom.what();
  pass.learner = nullptr;
  pass.shard = {};
  pass.check_finite = true;
  try {
    minibatch.Load(request_, *executor_);
    executor_->Forward(pass);
  } catch (const NumericalError& error) {
    where = error.what();
  }
  constexpr float kImplausibleInput = 1e6;
  if (minibatch.LargestInput() > kImplausibleInput) {
    Fail(ErrorKind::kNumerical, "{}. The likely cause is the input, which has values as large as {:g}", where,
         minibatch.LargestInput());
  }
  Fail(ErrorKind::kNumerical,
       "{}. The input is ordinary, so the model has probably diverged; lower the learning rate, or the limit on the "
       "change in a step",
       where);
}

void Trainer::LogRecent() {
  if (options_.distributed.Splits()) recent_ = train::SumOverRanks(recent_);
  for (const Score& score : recent_) {
    Log("Average objective function for '{}' for minibatches {}-{} is {} over {:g} frames.", score.output,
        steps_logged_, steps_ - 1, MeanOf(score), score.weight);
  }
  recent_.clear();
  steps_logged_ = steps_;
}

void Trainer::LogTotals() {
  const ContextScope scope(context_);
  for (const Score& score : totals_) {
    Log("Overall average objective function for '{}' is {} over {:g} frames.", score.output, MeanOf(score),
        score.weight);
    Log("[this line is to be parsed by a script:] log-prob-per-frame={:g}", score.objective / score.weight);
  }
  updater_->LogMaxChange();
  if (cluster::CurrentRanks().size() > 1 && steps_ > 0) {
    Log("Each of {} ranks put {} into sums, for each of {} steps", cluster::CurrentRanks().size(),
        FormatBytes(static_cast<double>(cluster::CurrentRanks().bytes_summed()) / static_cast<double>(steps_)), steps_);
  }
}

}  // namespace doppio
