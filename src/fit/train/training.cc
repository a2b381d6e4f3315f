#include "fit/train/training.h"

#include <malloc.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/log.h"
#include "base/threads.h"
#include "cluster/messages.h"
#include "cudamatrix/device.h"
#include "fit/setup/schedule.h"
#include "fit/train/realign.h"
#include "nnet3/component/batch-renorm.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "train/combine.h"
#include "train/trainer.h"

namespace doppio::fit {
namespace {

constexpr int32_t kMostActiveInTraining = 2000;

// Enough for curves and an average, none so short that natural gradient cannot settle, and none so long that an
// interruption loses much.
int64_t CountRounds(const TrainingSetup& setup) {
  constexpr double kMostFrames = 1e6;
  constexpr double kFewestSteps = 25;
  constexpr double kMostRounds = 500;  // Many ranks would otherwise spend their time waiting for validation.
  const double frames = setup.recipe.num_epochs * static_cast<double>(setup.corpus.train_frames);
  const double steps = frames / setup.recipe.pacing.frames_per_minibatch;
  return static_cast<int64_t>(
      std::ceil(std::max(std::min(20.0, steps / kFewestSteps), std::min(kMostRounds, frames / kMostFrames))));
}

// A curve needs no more than 20 points. Searching with a half-trained model takes longer than training on the same
// audio, so at least ten times as much is trained on between two searches.
int64_t RoundsPerDecoding(const TrainingSetup& setup, std::span<const Item> probes, int64_t rounds) {
  double frames = 0;
  for (const Item& item : probes) frames += item.frames;
  const double most = setup.recipe.num_epochs * static_cast<double>(setup.corpus.train_frames) / (10 * frames + 1);
  return CeilDiv(rounds, static_cast<int64_t>(std::clamp(most, 1.0, 20.0)));
}

std::vector<Item> SpreadOver(const std::vector<Item>& items, size_t most) {
  std::vector<Item> chosen;
  const size_t count = std::min(most, items.size());
  for (size_t i = 0; i < count; ++i) chosen.push_back(items[i * items.size() / count]);
  return chosen;
}

double ObjectiveOf(const std::vector<Score>& totals) {
  const auto main = std::find_if(totals.begin(), totals.end(), [](const Score& s) { return s.output == "output"; });
  return main == totals.end() ? NAN : main->objective / main->weight;
}

// What this rank trains on, of the minibatches of a round.
struct OwnPart {
  OwnPart(std::span<const PlannedMinibatch> all, const DistributedOptions& distributed) {
    for (int64_t i = 0; i < std::ssize(all); ++i) {
      if (!distributed.Takes(i)) continue;
      indexes.push_back(i);
      std::vector<int32_t>& items = plan.emplace_back(all[i]).items;
      const Shard& shard = shards.emplace_back(
          distributed.Splits() ? train::ShardOfThisRank(static_cast<int32_t>(items.size())) : Shard());
      if (shard.split()) items = std::vector(items.begin() + shard.first, items.begin() + shard.first + shard.count);
    }
  }

  std::vector<int64_t> indexes;
  std::vector<PlannedMinibatch> plan;
  std::vector<Shard> shards;
};

double MeanFrames(std::span<const PlannedMinibatch> plan) {
  double frames = 0;
  for (const PlannedMinibatch& minibatch : plan) frames += static_cast<double>(minibatch.frames);
  return frames / static_cast<double>(plan.size());
}

// Weight decay counts a minibatch's sequences, and Kaldi's values are meant for chunks of about 150 frames. This makes
// it count frames, so that it is as strong for single words as for long sentences.
float DecayFactor(std::span<const PlannedMinibatch> plan) {
  constexpr double kChunkFrames = 150;
  double frames = 0;
  double sequences = 0;
  for (const PlannedMinibatch& minibatch : plan) {
    frames += static_cast<double>(minibatch.frames);
    sequences += static_cast<double>(minibatch.items.size());
  }
  return static_cast<float>(frames / kChunkFrames / sequences);
}

// The default dropout schedule may find nothing to act on, but what the user asks for must.
void CheckSchedules(const FitOptions& options, const Recipe& recipe, const Nnet& nnet) {
  std::vector<std::string> dropouts;
  std::vector<std::string> renorms;
  nnet.ForEach<RandomComponent>([&](int32_t i, const auto&) { dropouts.push_back(nnet.ComponentName(i)); });
  nnet.ForEach<nnet3::BatchRenormComponent>([&](int32_t i, const auto&) { renorms.push_back(nnet.ComponentName(i)); });
  const auto dropout = Schedule::OfDropout(recipe.DropoutSchedule(options)).UnusedPattern(dropouts);
  if (dropout && *dropout != "*")
    Fail(ErrorKind::kBadSetting, "`dropout_schedule`: '{}' matches no dropout component", *dropout);
  if (const auto renorm = Schedule::OfRenormLimits(options.renorm_schedule).UnusedPattern(renorms)) {
    Fail(ErrorKind::kBadSetting, "`renorm_schedule`: '{}' matches no BatchRenormComponent", *renorm);
  }
}

recognizer::WholeModel ModelWithoutGraph(const TrainingSetup& setup) {
  recognizer::WholeModel model;
  if (setup.initial != nullptr && setup.initial->published) model = *setup.initial;
  model.DropGraph();
  model.settings = setup.settings;
  model.phones = setup.language.lang().phones;
  model.lexicon = setup.language.lexicon();
  // The penalty was chosen together with the acoustic scale, which stays even with another language model.
  const bool keeps_penalty = setup.initial != nullptr && !setup.options.IsGiven("--word-penalty");
  model.word_penalty = keeps_penalty ? setup.initial->word_penalty : setup.options.word_penalty;
  return model;
}

// A GPU leaves the cores free for them.
int LoaderThreads() { return ActiveGpu() != nullptr ? std::max(NumThreads() - 1, 1) : CeilDiv(NumThreads(), 4); }

}  // namespace

Training::Training(const TrainingSetup& setup, Checkpoint start)
    : setup_(setup),
      state_(std::move(start)),
      num_rounds_(CountRounds(setup)),
      probes_(SpreadOver(setup.corpus.valid, 300)),
      model_(ModelWithoutGraph(setup)) {
  CheckSchedules(setup.options, setup.recipe, state_.nnet);
  if (setup.recipe.realign_at > 0) CheckCanRealign(state_.nnet, setup.rules);
  AdoptTargets();
  malloc_trim(0);  // Reading the corpus and making graphs leave much behind.
  if (!state_.rounds.empty()) {
    first_epoch_ = state_.rounds.back().epoch;
    earlier_seconds_ = state_.rounds.back().seconds;
  }
  watch_ = {};
}

void Training::AdoptTargets() {
  const lang::Lang& lang = setup_.language.lang();
  const FitOptions& options = setup_.options;
  const Targets& targets = state_.targets;
  supervisor_ = std::make_unique<Supervisor>(lang, targets);
  const chain::LfMmiOptions lf_mmi{
      .leaky_hmm_coefficient = options.leaky_hmm_coefficient,
      .xent_regularize = state_.nnet.FindNode("output-xent") != nullptr ? options.xent_regularize : 0};
  objective_ = std::make_unique<train::ChainObjective>(
      train::ChainObjectiveOptions{.lf_mmi = lf_mmi, .always_run_xent = true, .round_lengths = ActiveGpu() != nullptr},
      chain::DenominatorGraph(supervisor_->denominator()));
  maker_.emplace(ExampleMaker{setup_.planner, setup_.augmenter, *supervisor_, setup_.ivectors,
                              nnet3::ComputeContext(state_.nnet), setup_.settings.frame_subsampling_factor});
  model_.model.transitions = targets.transitions;
  model_.tree = targets.tree;
  model_.DropGraph();
}

void Training::AnnounceGraph() const {
  setup_.console.ShowProgress(
      {Stage::kGraph,
       static_cast<double>(state_.rounds.size()) / static_cast<double>(std::max<int64_t>(num_rounds_, 1)),
       "making a decoding graph"});
}

// Moves the position past the minibatches that begin before `end_epoch`, and gives the epoch at which each begins.
std::vector<PlannedMinibatch> Training::PlanRound(double end_epoch, std::vector<double>& epochs) {
  std::vector<PlannedMinibatch> round;
  for (Position& at = state_.position; at.epoch < end_epoch; at = {at.epoch + 1, 0}) {
    std::vector<PlannedMinibatch> plan = setup_.planner.Plan(setup_.corpus.train, at.epoch);
    for (; at.minibatch < std::ssize(plan); ++at.minibatch) {
      const double epoch = at.epoch + at.minibatch / static_cast<double>(plan.size());
      if (epoch >= end_epoch) return round;
      round.push_back(std::move(plan[at.minibatch]));
      epochs.push_back(epoch);
    }
  }
  return round;
}

void Training::ApplySchedules(double progress, RoundRecord& record) {
  Nnet& nnet = state_.nnet;
  const Schedule dropout = Schedule::OfDropout(setup_.recipe.DropoutSchedule(setup_.options));
  const Schedule renorm = Schedule::OfRenormLimits(setup_.recipe.RenormSchedule(setup_.options));
  setup_.rules.PrepareForTraining(nnet);
  nnet.ForEach<RandomComponent>([&](int32_t i, RandomComponent& component) {
    const auto value = dropout.At(nnet.ComponentName(i), progress);
    if (value && component.SetDropoutProportion((*value)[0])) record.dropout = std::fmax(record.dropout, (*value)[0]);
  });
  nnet.ForEach<nnet3::BatchRenormComponent>([&](int32_t i, nnet3::BatchRenormComponent& component) {
    if (const auto value = renorm.At(nnet.ComponentName(i), progress)) component.SetLimits({(*value)[0], (*value)[1]});
  });
}

double Training::SecondsLeft(double epoch) const {
  return watch_.Seconds() * (setup_.recipe.num_epochs - epoch) / (epoch - first_epoch_);
}

void Training::TrainOn(std::span<const PlannedMinibatch> plan, std::span<const double> epochs, RoundRecord& record) {
  const double num_epochs = setup_.recipe.num_epochs;
  TrainerOptions options;
  options.seed = RandomStream(setup_.options.srand).Fork("round").Integer(state_.rounds.size(), 0, 1 << 30);
  options.print_interval = std::numeric_limits<int32_t>::max();
  options.distributed = setup_.options.distributed;
  options.l2_regularize_factor = setup_.recipe.decays_weights ? DecayFactor(plan) : 0;
  options.muon_factor = setup_.recipe.MuonFactor(MeanFrames(plan));
  Trainer trainer(options, state_.nnet);
  const OwnPart own(plan, options.distributed);
  Loader loader(*maker_, setup_.corpus.train, own.plan, LoaderThreads());
  for (size_t step = 0; step < own.plan.size(); ++step) {
    const int64_t i = own.indexes[step];
    record.learning_rate = setup_.recipe.LearningRateAt(epochs[i] / num_epochs);
    setup_.rules.SetLearningRate(static_cast<float>(record.learning_rate), state_.nnet);
    const std::string name = fmt::format("epoch {}: the minibatch with '{}'", plan[i].epoch + 1,
                                         setup_.corpus.train[own.plan[step].items[0]].source.id);
    train::ChainExample example = loader.Next();
    for (const std::string& line : setup_.augmenter.losses().TakeNews())
      cluster::CurrentRanks().leads() ? setup_.console.Say("{:10} {}", "Warning:", line) : Warn("{}", line);
    if (example.outputs.empty())
      Fail("all utterances have been lost or changed; once they are back, the same command resumes");
    const std::unique_ptr<Minibatch> minibatch = objective_->MakeMinibatch(name, std::move(example), state_.nnet);
    minibatch->set_shard(own.shards[step]);
    trainer.Train(*minibatch);
    frames_ += plan[i].frames * (options.distributed.Averages() ? cluster::CurrentRanks().size() : 1);
    if (epochs[i] <= first_epoch_) continue;
    const std::string text =
        fmt::format("epoch {}/{:g}, {:.0f}x real time, {} left", plan[i].epoch + 1, num_epochs,
                    setup_.front_end.SecondsOf(frames_) / watch_.Seconds(), FormatDuration(SecondsLeft(epochs[i])));
    setup_.console.ShowProgress({Stage::kTraining, epochs[i] / num_epochs, text, epochs[i]});
  }
  trainer.Finish();
  loading_seconds_ += loader.cpu_seconds();
  record.train_objective = ObjectiveOf(trainer.totals());
}

train::Minibatches Training::Load(std::span<const Item> items, std::span<const PlannedMinibatch> plan,
                                  const Nnet& nnet) {
  Loader loader(*maker_, items, plan, NumThreads());
  train::Minibatches minibatches;
  for (const PlannedMinibatch& planned : plan) {
    const std::string name = fmt::format("the minibatch with '{}'", items[planned.items[0]].source.id);
    if (train::ChainExample example = loader.Next(); !example.outputs.empty())
      minibatches.push_back(objective_->MakeMinibatch(name, std::move(example), nnet));
  }
  return minibatches;
}

void Training::Validate(bool decode, RoundRecord& record) {
  Nnet& nnet = model_.model.nnet = state_.nnet;
  PrepareForTest(nnet);
  nnet3::Executor executor(nnet);
  std::vector<Score> totals;
  for (const auto& minibatch : Load(probes_, setup_.planner.Plan(probes_, EpochPlanner::kNoEpoch), nnet)) {
    Accumulate(train::ScoreMinibatch(*minibatch, 0, false, executor), totals);
  }
  record.valid_objective = ObjectiveOf(totals);
  if (!decode || probes_.empty()) return;
  if (!model_.graph.left) AnnounceGraph();
  setup_.grammars.GiveSmallGraph(model_);
  recognizer::ModelParts hasty = model_;  // A half-trained model keeps many more paths alive than a curve needs.
  hasty.streaming.search.max_active = std::min(hasty.streaming.search.max_active, kMostActiveInTraining);
  evaluated_ = Evaluate(hasty, probes_, setup_.corpus.speaker_stats, setup_.ivectors, setup_.augmenter.losses());
  record.word_error_rate = evaluated_.Percent();
}

void Training::UpdateAverage() {
  const auto count = static_cast<float>(++state_.num_averaged);
  Nnet average = state_.nnet;  // It has the latest settings.
  if (count > 1) {
    Scale(1 / count, average);
    Add((count - 1) / count, state_.average, average);
  }
  state_.average = std::move(average);
}

void Training::Announce(const RoundRecord& record) const {
  const std::string total = fmt::format("{:g}", setup_.recipe.num_epochs);
  const auto figure = [](std::string_view name, double value) {
    return std::isnan(value) ? "" : fmt::format("  {} {:7.4f}", name, value);
  };
  const std::string errors =
      std::isnan(record.word_error_rate) ? "" : fmt::format("WER {:5.1f}%", record.word_error_rate);
  const std::string text = fmt::format("epoch {:{}.1f}/{}  rate {:.1e}{}{}  {:{}}{}", record.epoch, total.size() + 2,
                                       total, record.learning_rate, figure("train", record.train_objective),
                                       figure("valid", record.valid_objective), errors, probes_.empty() ? 0 : 12,
                                       done() ? "done" : FormatDuration(SecondsLeft(record.epoch)) + " left");
  setup_.console.SayProgress({Stage::kCheckpoint, record.epoch / setup_.recipe.num_epochs, text, record.epoch,
                              record.train_objective, record.valid_objective, record.word_error_rate});
}

void Training::RunRound(const std::string& checkpoint_path) {
  const float realign_at = setup_.recipe.realign_at;
  const int64_t round = std::ssize(state_.rounds);
  const auto progress = [&](double rounds) { return rounds / static_cast<double>(num_rounds_); };
  const auto index = static_cast<double>(round);
  if (realign_at > 0 && !state_.realigned && progress(index) >= realign_at - 1e-6) {
    const RealignJob job{setup_.corpus,   setup_.language.lang(), setup_.grammars.Small(), *maker_,
                         setup_.settings, setup_.recipe.num_pdfs, setup_.console};
    state_.targets = Realign(job, state_.targets, setup_.NewPhoneLm(), state_.nnet);
    state_.realigned = true;
    state_.num_averaged = 0;
    AdoptTargets();
  }

  RoundRecord record{.epoch = progress(index + 1) * setup_.recipe.num_epochs};
  std::vector<double> epochs;
  const std::vector<PlannedMinibatch> plan = PlanRound(record.epoch, epochs);
  ApplySchedules(progress(index + 0.5), record);
  if (!plan.empty()) TrainOn(plan, epochs, record);
  state_ = cluster::FromFirstRank([&] { return EndRound(record, checkpoint_path); });
  Announce(state_.rounds.back());
}

Checkpoint Training::EndRound(RoundRecord record, const std::string& checkpoint_path) {
  const int64_t round = std::ssize(state_.rounds);
  const double progress = static_cast<double>(round + 1) / static_cast<double>(num_rounds_);
  setup_.rules.RestoreFrozen(state_.nnet);
  WithContext(FormatMessage("training has diverged; lower `initial_learning_rate`"), [&] { CheckFinite(state_.nnet); });
  if (progress > 1 - setup_.options.average + 1e-6 || round + 1 == num_rounds_) UpdateAverage();
  Validate((num_rounds_ - 1 - round) % RoundsPerDecoding(setup_, probes_, num_rounds_) == 0, record);

  DoubleVector renorm;
  state_.nnet.ForEach<nnet3::BatchRenormComponent>([&](int32_t, const nnet3::BatchRenormComponent& component) {
    const nnet3::BatchRenormRecord settings = component.ToRecord();
    const bool counted = settings.clipped_count > 0;
    renorm.insert(renorm.end(), {component.Limits().r_max, component.Limits().d_max, counted ? settings.clipped[0] : 0,
                                 counted ? settings.clipped[1] : 0});
  });
  if (!renorm.empty()) record.renorm = DoubleMatrix(static_cast<int32_t>(renorm.size() / 4), 4, renorm);
  record.seconds = earlier_seconds_ + watch_.Seconds();
  state_.rounds.push_back(record);
  state_.num_threads = NumThreads();
  WriteCheckpoint(checkpoint_path, state_);
  return ReadCheckpoint(checkpoint_path);
}

// They are to be those of training, but without dropout, as in use.
void Training::RenewStatistics(Nnet& nnet) {
  constexpr size_t kMostUtterances = 1000;
  constexpr size_t kMostMinibatches = 64;
  setup_.rules.RestoreFrozen(nnet);
  setup_.rules.PrepareForTraining(nnet);
  SetDropoutTestMode(true, nnet);
  const std::vector<Item> items = SpreadOver(setup_.corpus.train, kMostUtterances);
  std::vector<PlannedMinibatch> plan =
      setup_.planner.Plan(items, static_cast<int32_t>(std::ceil(setup_.recipe.num_epochs)) - 1);
  plan.resize(std::min(plan.size(), kMostMinibatches));
  size_t taken = 0;
  train::Minibatches current;
  const auto next = [&]() -> const Minibatch* {
    for (current.clear(); current.empty() && taken < plan.size(); ++taken)
      current = Load(items, {&plan[taken], 1}, nnet);
    return current.empty() ? nullptr : current[0].get();
  };
  train::RecomputeStats(next, nnet);
  SetDropoutTestMode(false, nnet);
  setup_.rules.RestoreFrozen(nnet);
  WithContext("the final average", [&] { CheckFinite(nnet); });
  objective_->ReportFailures();
}

void Training::AdoptBestWeights() {
  const auto weights =
      ChooseWeights(model_, setup_.corpus.valid, setup_.augmenter, setup_.ivectors, setup_.recipe.open_weights);
  if (!weights) return;
  model_.settings.acoustic_scale *= weights->acoustic_scale;
  if (weights->word_penalty != 0) AddWordPenalty(weights->word_penalty, model_);
  setup_.console.Say("{:10} `acoustic_scale`={:g} and `word_penalty`={:g} suit the validation utterances",
                     "Search:", model_.settings.acoustic_scale, model_.word_penalty);
}

void Training::ChooseFinalNetwork() {
  Nnet& nnet = model_.model.nnet = state_.num_averaged > 0 ? state_.average : state_.nnet;
  if (state_.num_averaged == 0) return;
  if (setup_.initial != nullptr && setup_.initial->IsPreserved()) {
    // What a network forgets grows with the square of the way that it goes, so the middle of the range stops short.
    nnet = PartlyTuned(setup_.initial->model.nnet, nnet, std::pow(setup_.initial->specialize, 1.5F));
    setup_.rules.RestoreFrozen(nnet);
    return objective_->ReportFailures();
  }
  RenewStatistics(nnet);
  if (setup_.recipe.muon) setup_.rules.SetLearningRate(setup_.recipe.RateToLeave(), nnet);
}

const recognizer::WholeModel& Training::Finish() {
  ChooseFinalNetwork();
  maker_.reset();  // Making the graph takes more memory than anything else.
  objective_.reset();
  supervisor_.reset();
  malloc_trim(0);  // The loaders' memory is in other arenas, where this thread could not use it.
  AnnounceGraph();
  setup_.grammars.GiveFinalGraph(model_);
  AdoptBestWeights();
  const auto evaluate = [&](const recognizer::ModelParts& model) {
    return Evaluate(model, setup_.corpus.valid, setup_.corpus.speaker_stats, setup_.ivectors,
                    setup_.augmenter.losses());
  };
  evaluated_ = evaluate(model_);
  if (setup_.initial != nullptr && setup_.recipe.num_epochs > 0) {
    const bool may_restore_graph =
        setup_.grammars.inherits() && setup_.options.lexicon.empty() && !setup_.options.IsGiven("--word-penalty");
    comparison_ = KeepBetterModel(*setup_.initial, may_restore_graph, evaluate, model_, evaluated_);
  }
  if (!comparison_.restored_graph) setup_.grammars.MixInHeldOut(model_);
  return model_;
}

}  // namespace doppio::fit
