#include "train/trainer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cluster/ranks.h"
#include "cudamatrix/device.h"
#include "io/file.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"

namespace doppio {
namespace {

Coins ParseCoins(std::string_view list) {
  constexpr std::array<std::string_view, 6> kNames{"stats",      "deriv-stats",  "self-repair",
                                                   "constraint", "out-of-range", "none"};
  Coins coins;
  for (const std::string_view name : Split(list, ',')) {
    const auto* known = std::find(kNames.begin(), kNames.end(), name);
    if (known == kNames.end())
      Fail("option --fixed-coins: there is no coin '{}'.{}", Printable(name), DidYouMean(name, kNames));
    coins.fixed = coins.fixed.value_or(0) | Coins::Bit(static_cast<Coin>(known - kNames.begin()));
  }
  return coins;
}

std::string MeanOf(const Score& score) {
  if (score.l2 == 0) return fmt::format("{:g}", score.objective / score.weight);
  return fmt::format("{:g} + {:g} = {:g}", score.objective / score.weight, score.l2 / score.weight,
                     (score.objective + score.l2) / score.weight);
}

}  // namespace

void TrainerOptions::Declare(Flags& flags) {
  flags.Add(distributed);
  AddDeviceFlags(flags);
  IgnoreCompilerFlags(flags, true);
  flags.Add(profiler);
  flags.Add(seed, "srand", "Seed of masks and other random choices");
  flags.Add(max_param_change, "max-param-change", "Limit on the norm of one step over all components; 0 for none")
      .AtLeast(0);
  flags.Add(momentum, "momentum", "Share of the last step that carries over; the step size stays the same")
      .AtLeast(0)
      .Below(1);
  flags
      .Add(l2_regularize_factor, "l2-regularize-factor",
           "Multiplies each component's l2-regularize; use 1 / jobs when averaging")
      .AtLeast(0);
  flags.Add(backstitch_scale, "backstitch-training-scale", "Size of the step backward; 0 for no backstitch").AtLeast(0);
  flags.Add(backstitch_interval, "backstitch-training-interval", "Backstitch on every this many minibatches")
      .Positive();
  flags.Add(batchnorm_stats_scale, "batchnorm-stats-scale", "Decay of batch norm's statistics after each step")
      .Between(0, 1);
  flags.Add(store_component_stats, "store-component-stats",
            "Gather statistics, which self-repair and batch norm's test mode need");
  flags.Add(zero_component_stats, "zero-component-stats", "Clear the statistics first");
  flags.Add(print_interval, "print-interval", "Minibatches between progress lines").Positive();
  flags.Add(min_deriv_time, "optimization.min-deriv-time", "Derivatives are zero before this frame");
  flags.Add(max_deriv_time, "optimization.max-deriv-time", "Derivatives are zero after this frame");
  flags.Add(max_deriv_time_relative, "optimization.max-deriv-time-relative",
            "The same, counted from the last output frame");
  flags.Add(fuse, "fuse", "Run rectifier, normalization, dropout and bypass in shared passes");
  flags
      .Add(recompute_above, "recompute-above", "Megabytes of activations above which some are computed twice, not kept")
      .AtLeast(0);
  flags.Add(fixed_coins, "fixed-coins",
            "For comparing trainers: always take these random branches, and never the others. A list of stats, "
            "deriv-stats, self-repair, constraint and out-of-range; or none");
  IgnoreCompilerCache(flags, "read-cache");
  flags.Ignore("write-cache", std::string());
  flags.Ignore("binary-write-cache", true);
  flags.Ignore("cuda-cache-memory", true);
  flags.Ignore("cuda-memory-proportion", 0.5F);
}

Trainer::Trainer(const TrainerOptions& options, Nnet& nnet)
    : options_(options),
      nnet_(nnet),
      coins_(ParseCoins(options.fixed_coins)),
      executor_(nnet),
      updater_(nnet, options.max_param_change) {
  if (options.momentum > 0 && options.backstitch_scale > 0)
    Fail("--momentum and --backstitch-training-scale exclude each other");
  if (options.zero_component_stats) ZeroStats(nnet);
  if (options.distributed.Splits() || options.distributed.Averages()) CheckRanksHaveSameModel(nnet);
  if (options.distributed.Splits()) statistics_.emplace(nnet);
  if (options.distributed.Averages()) options_.seed = RandomStream(options.seed).Integer(World().rank(), 0, 1 << 30);
  executor_.ProfileInto(options_.profiler.profile());
  nnet.ForEach<RandomComponent>([&](int32_t index, const RandomComponent& component) {
    if (component.MovesFrames()) frame_mover_ = nnet.ComponentName(index);
  });
}

void Trainer::MakeRequest(const Minibatch& minibatch) {
  request_ = minibatch.request();
  request_.gradient = true;
  request_.fuse = options_.fuse;
  request_.recompute_above = int64_t{options_.recompute_above} << 20;
  int64_t last_output = std::numeric_limits<int32_t>::min();
  for (Request::Io& output : request_.outputs) {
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
  AverageOverRanks(nnet_);
  return World().SumOnHost(going_on ? 1 : 0) > 0;
}

void Trainer::Finish() {
  while (options_.distributed.Averages() && Average(false)) continue;  // Others may have had a minibatch more.
  if (options_.distributed.Splits() || options_.distributed.Averages()) totals_ = SumOverRanks(totals_);
}

// Shards may differ in length, and so in the steps of a recurrence.
void Trainer::CheckSameSums() {
  const Plan& plan = executor_.plan();
  const auto sums = std::count_if(plan.sites.begin(), plan.sites.end(), [&](const Site& site) {
    const int32_t component = nnet_.nodes()[plan.tracks[site.rows.track].node].component;
    return dynamic_cast<const BatchNormFamily*>(&nnet_.component(component)) != nullptr;
  });
  World().Agree("batch normalization inside a recurrence needs equally long sequences, or --distributed=average",
                fmt::format("{} steps of it", sums));
}

// Backstitch (Wang et al., 2017) steps against the gradient by alpha, then along the new one by 1 + alpha. Both passes
// see the same masks.
void Trainer::Step(const Minibatch& minibatch, Phase phase) {
  const float alpha = options_.backstitch_scale;
  const Shard& shard = minibatch.shard();
  const float l2_factor =
      options_.l2_regularize_factor * static_cast<float>(shard.split() ? shard.total : minibatch.sequences());
  Updater::Rule rule{1 - options_.momentum, 1, l2_factor};
  if (phase == Phase::kBackstitchBack) rule = {-alpha, alpha, 0};
  if (phase == Phase::kBackstitchForth) rule = {1 + alpha, 1 + alpha, l2_factor / (1 + alpha)};
  if (options_.distributed.Averages()) rule.scale *= static_cast<float>(World().size());  // The mean undoes this.
  const bool last_pass = phase != Phase::kBackstitchBack;
  const RandomStream random = RandomStream(options_.seed).Fork(steps_);
  const Pass pass{.random = random.Fork("nodes"),
                  .coins = coins_,
                  .learner = &nnet_,
                  .store_stats = options_.store_component_stats,
                  .update_running_stats = last_pass,
                  .gradients = updater_.Begin(options_.momentum, !last_pass, shard),
                  .shard = shard};

  minibatch.Load(request_, executor_);
  if (shard.split()) CheckSameSums();
  executor_.Forward(pass);
  if (shard.split()) statistics_->Share(shard);
  std::vector<Score> scores = minibatch.Evaluate(executor_, {true, false, random.Fork("objective"), coins_});
  try {
    for (const Score& score : scores) {
      if (std::isfinite(score.objective + score.l2)) continue;
      throw NumericalError(fmt::format("the objective of '{}' is NaN or infinite", score.output));
    }
    executor_.Backward(pass);
    if (shard.split()) {
      statistics_->Share(shard);
      updater_.SumOverRanks();
    }
    updater_.Apply(rule);
  } catch (const NumericalError& symptom) {
    ExplainDivergence(minibatch, pass, symptom);
  }

  if (phase != Phase::kBackstitchForth) updater_.Constrain(random.Fork("constraint"), coins_);
  if (last_pass)
    nnet_.ForEach<BatchNormFamily>(
        [&](int32_t, BatchNormFamily& norm) { norm.EndStep(options_.batchnorm_stats_scale); });
  if (shard.idle) return;
  for (Score& score : scores) score.output += phase == Phase::kBackstitchForth ? "_backstitch" : "";
  Accumulate(scores, recent_);
  Accumulate(scores, totals_);
}

// The parameters have not changed yet, so the forward pass can be repeated with checks.
void Trainer::ExplainDivergence(const Minibatch& minibatch, Pass pass, const Error& symptom) {
  std::string where = symptom.what();
  pass.learner = nullptr;
  pass.shard = {};
  pass.check_finite = true;
  try {
    minibatch.Load(request_, executor_);
    executor_.Forward(pass);
  } catch (const NumericalError& error) {
    where = error.what();
  }
  constexpr float kImplausibleInput = 1e6;
  if (minibatch.LargestInput() > kImplausibleInput) {
    Fail("{}. The likely cause is the input, which has values as large as {:g}", where, minibatch.LargestInput());
  }
  Fail("{}. The input is ordinary, so the model has probably diverged; lower the learning rate or --max-param-change",
       where);
}

void Trainer::LogRecent() {
  if (options_.distributed.Splits()) recent_ = SumOverRanks(recent_);
  for (const Score& score : recent_) {
    Log("Average objective function for '{}' for minibatches {}-{} is {} over {:g} frames.", score.output,
        steps_logged_, steps_ - 1, MeanOf(score), score.weight);
  }
  recent_.clear();
  steps_logged_ = steps_;
}

void Trainer::LogTotals() {
  for (const Score& score : totals_) {
    Log("Overall average objective function for '{}' is {} over {:g} frames.", score.output, MeanOf(score),
        score.weight);
    Log("[this line is to be parsed by a script:] log-prob-per-frame={:g}", score.objective / score.weight);
  }
  updater_.LogMaxChange();
  if (World().size() > 1 && steps_ > 0) {
    Log("Each of {} ranks put {} into sums, for each of {} steps", World().size(),
        FormatBytes(static_cast<double>(World().bytes_summed()) / static_cast<double>(steps_)), steps_);
  }
  options_.profiler.Report();
  LogDeviceReport();
}

void TrainModel(const TrainerOptions& options, const std::string& rxfilename, MinibatchReader& reader,
                const std::string& wxfilename, bool binary) {
  Nnet nnet = ReadNnet(rxfilename);
  std::optional<Output> output;
  if (World().leads()) output.emplace(wxfilename);
  Trainer trainer(options, nnet);
  while (const std::unique_ptr<Minibatch> minibatch = reader.Next(nnet)) trainer.Train(*minibatch);
  trainer.Finish();
  WithContext("after training", [&] { CheckFinite(nnet); });
  if (std::all_of(trainer.totals().begin(), trainer.totals().end(), [](const Score& s) { return s.weight == 0; })) {
    FailNothingDone("all the examples' targets have weight 0, so there was nothing to learn from");
  }
  trainer.LogTotals();
  if (output) output->CommitObject(nnet, binary);
  Log("Wrote the model to {}", wxfilename);
}

}  // namespace doppio
