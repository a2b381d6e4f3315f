#include "fit/train/recipe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "io/folders.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::fit {
namespace {

struct Size {
  double below_hours;
  int32_t dim;
  int32_t bottleneck;
  int32_t prefinal;
  int32_t full_rate_layers;
  std::span<const int32_t> reaches;  // Of the subsampled layers, in output frames. A negative one looks only back.
  float bypass_scale;
  bool clustered;  // Whether it has enough speech for realigning, and for a phone model of order 4.
  float l2;
  float learning_rate;
  float dropout;
  double epochs;  // Of a flat start, if the corpus had one hour.
  int32_t frames_per_minibatch;
};

const Size& SizeFor(double hours) {
  static constexpr std::array kNear{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  // Earlier syllables tell of the voice, the noise and the room, and looking back at them delays no stream.
  static constexpr std::array kFar{1, 1, 2, 1, -3, 1, 4, 1, -8};
  static constexpr std::array<Size, 3> kSizes{
      {{3, 256, 64, 128, 0, std::span(kNear).first(5), 0.66F, false, 0.012F, 0.003F, 0.2F, 80, 4000},
       {30, 512, 96, 192, 1, kFar, 0.8F, true, 0.015F, 0.001F, 0.1F, 130, 10000},
       {INFINITY, 1024, 128, 256, 3, kNear, 0.66F, true, 0.004F, 0.0005F, 0.1F, 80, 10000}}};
  return *std::find_if(kSizes.begin(), kSizes.end(), [&](const Size& size) { return hours < size.below_hours; });
}

// Muon turns the weights so fast that moving statistics lag behind them, unless they forget quickly.
std::string NormOptions(const Size& size) { return size.clustered ? " norm-options=\"alpha=0.05\"" : ""; }

// The LSTMs add to the layers below them, which stay connected to the output. A reversal takes every frame that its
// input has, so Round keeps those layers from running at the frames that no output needs.
std::string BidirectionalLayers(const Size& size, int32_t stride) {
  const std::string lstm =
      fmt::format("cell-dim={} recurrent-projection-dim={} non-recurrent-projection-dim=0 delay=-{} l2-regularize={}",
                  size.prefinal, size.prefinal / 2, stride, size.l2);
  return fmt::format(
      "linear-component name=narrow dim={0} orthonormal-constraint=-1 l2-regularize={1}\n"
      "batchrenorm-component name=local{4}\n"
      "fast-lstmp-layer name=forward {2}\n"
      "sequence-reverse-component name=reversed input=Round(local,{3})\n"
      "fast-lstmp-layer name=reversed-lstm {2}\n"
      "sequence-reverse-component name=backward\n"
      "no-op-component name=both input=Append(local,forward,backward)\n",
      size.prefinal, size.l2, lstm, stride, NormOptions(size));
}

std::string DefaultXconfig(const Size& size, int32_t stride, int32_t ivector_dim, bool bidirectional) {
  const std::string norm = NormOptions(size);
  std::string text = fmt::format("input name=input\ndelta-layer name=delta norm=batchrenorm{}\n", norm);
  if (ivector_dim > 0) text = fmt::format("input name=ivector dim={}\n", ivector_dim) + text;
  text += fmt::format(
      "relu-batchrenorm-dropout-layer name=tdnn1 input={} dim={} dropout-proportion=0 "
      "dropout-per-dim-continuous=true l2-regularize={}{}\n",
      ivector_dim > 0 ? "Append(delta,ReplaceIndex(ivector,t,0))" : "delta", size.dim, size.l2, norm);
  std::vector<int32_t> strides(size.full_rate_layers, 1);
  for (const int32_t reach : size.reaches) strides.push_back(reach * stride);
  for (size_t i = 0; i < strides.size(); ++i) {
    text += fmt::format(
        "tdnnf-layer name=tdnnf{} dim={} bottleneck-dim={} time-stride={}{} bypass-scale={} norm=batchrenorm "
        "dropout-proportion=0 l2-regularize={}{}\n",
        i + 2, size.dim, size.bottleneck, std::abs(strides[i]), strides[i] < 0 ? " context=left-only" : "",
        size.bypass_scale, size.l2, norm);
  }
  if (bidirectional) text += BidirectionalLayers(size, stride);
  return text +
         fmt::format(
             "linear-component name=prefinal dim={1} orthonormal-constraint=-1 l2-regularize={2}\n"
             "prefinal-layer name=prefinal-chain big-dim={0} small-dim={1} norm=batchrenorm l2-regularize={2}{4}\n"
             "output-layer name=output include-log-softmax=false l2-regularize={3}\n"
             "prefinal-layer name=prefinal-xent input=prefinal big-dim={0} small-dim={1} norm=batchrenorm "
             "l2-regularize={2}{4}\n"
             "output-layer name=output-xent learning-rate-factor=5 l2-regularize={3}\n",
             size.dim, size.prefinal, size.l2, size.l2 / 2, norm);
}

// A corpus of a few minutes needs many passes to take enough steps.
double EpochsFor(double hours, double at_one_hour, double power, double most) {
  return std::max(std::clamp(at_one_hour / std::pow(hours, power), 6.0, most), std::min(10 / hours, 300.0));
}

double FewerEpochsFor(double hours) { return EpochsFor(hours, 32, 0.4, 40); }

// A long run has time for smaller steps, and at the full rate would spend much of it only wandering.
float RateFactorFor(double steps) { return static_cast<float>(std::clamp(std::pow(2000 / steps, 0.22), 0.6, 1.0)); }

bool AsksForAugmentation(const FitOptions& options) {
  const auto given = options.Given();
  return std::any_of(given.begin(), given.end(), [](std::string_view name) {
    return name.ends_with("-probability") || name == "--conditions" || name == "--noise" || name == "--rooms" ||
           name == "--spec-augment" || name == "--warp";
  });
}

template <typename T>
T GivenOr(T given, T usual) {
  return given > 0 ? given : usual;
}

}  // namespace

Recipe::Recipe(const FitOptions& options, double corpus_hours, int32_t frame_subsampling_factor, int32_t ivector_dim)
    : hours(corpus_hours) {
  constexpr double kFramesPerHour = 360000;
  constexpr double kFewestSteps = 100;
  constexpr double kStepsToAlign = 400;
  const Size& size = SizeFor(options.for_cutting ? 0 : hours);
  const bool tuning = !options.init.empty();
  if (!tuning) {
    xconfig = options.network.empty()
                  ? DefaultXconfig(size, frame_subsampling_factor, ivector_dim, options.bidirectional)
                  : io::ReadWholeFile(options.network);
  }
  num_pdfs = GivenOr(options.num_pdfs, static_cast<int32_t>(std::clamp(600 * std::sqrt(hours), 300.0, 6000.0)));
  realign_at = size.clustered && !tuning && options.network.empty() ? 0.2F : 0;
  if (options.realign_at >= 0) realign_at = options.realign_at;

  num_epochs = std::round(tuning ? FewerEpochsFor(hours) / 4 : EpochsFor(hours, size.epochs, 0.45, 70));
  if (options.for_cutting) num_epochs = std::min({FewerEpochsFor(hours), 30 / hours, 40.0});
  if (options.num_epochs >= 0) num_epochs = options.num_epochs;
  const double frames = num_epochs * kFramesPerHour * hours;
  const double wanted_steps = tuning || options.for_cutting ? kFewestSteps : kStepsToAlign;
  const auto for_enough_steps =
      static_cast<int32_t>(std::clamp<double>(frames / wanted_steps, 1000, size.frames_per_minibatch));
  pacing.frames_per_minibatch = GivenOr(options.frames_per_minibatch, for_enough_steps);

  // Masks pay once a run has seen each utterance often enough to learn it by heart.
  constexpr double kManyEpochs = 25;
  const bool masks_most = !tuning && !options.for_cutting && num_epochs >= kManyEpochs;
  if (masks_most) pacing.masked_share = 0.8F;
  pacing.warp = masks_most && size.clustered ? 1 : 0;
  if (options.augment.warp >= 0) pacing.warp = options.augment.warp;
  if (!tuning && (options.augment.conditions > 0 || options.for_cutting || masks_most || size.clustered)) {
    const double wanted = kStepsToAlign * Pacing::kSmallMinibatch / (kFramesPerHour * hours);
    pacing.easy_epochs = static_cast<int32_t>(std::max(1.0, std::min(wanted, num_epochs / 8)));
  }

  // A run of few steps has no time to recover from dropout or from a high rate, and the shortest none to learn
  // anything but the plain speech.
  const double steps = frames / pacing.frames_per_minibatch;
  if (!tuning && !options.for_cutting && steps < kFewestSteps && !AsksForAugmentation(options))
    pacing.easy_epochs = static_cast<int32_t>(std::ceil(num_epochs));
  const auto length = static_cast<float>(tuning ? 1 : std::clamp((steps - kFewestSteps) / 900, 0.0, 1.0));
  most_dropout = length * size.dropout;
  float rate = std::lerp(std::min(0.001F, size.learning_rate), size.learning_rate, length);
  if (size.clustered && !tuning) rate *= RateFactorFor(steps);
  initial_learning_rate = GivenOr(options.initial_learning_rate, tuning ? rate / 3 : rate);
  muon = options.optimizer == "auto" ? !tuning : options.optimizer == "muon";
  final_learning_rate = GivenOr(options.final_learning_rate, initial_learning_rate / (muon ? 50 : 10));
  renormalizes_late = muon && size.clustered && !tuning && options.network.empty();

  // LF-MMI does best against the rivals that the decoder will meet. A small corpus shows those only if its transcripts
  // are all that the language model knows. A bigram is quicker to learn from, so a flat start that will estimate the
  // model again begins with one.
  const bool shows_rivals = size.clustered || (options.lm.empty() && !tuning && !options.for_cutting);
  phone_lm_order = GivenOr(options.phone_lm_order, shows_rivals && steps >= kStepsToAlign ? 4 : 2);
  starts_with_bigram = !tuning && realign_at > 0 && options.phone_lm_order == 0;

  // The model of `init` may have been trained on the validation utterances, and would then get too much weight.
  const bool searches = num_epochs > 0 && !options.for_cutting;
  open_weights.acoustic_scale = searches && !tuning && options.acoustic_scale == 0;
  open_weights.word_penalty = searches && options.word_penalty == 0 && !options.IsGiven("--word-penalty");
}

void Recipe::LimitRateTo(const Nnet& trained, const FitOptions& options) {
  float last = 0;
  trained.ForEach<UpdatableComponent>([&](int32_t, const UpdatableComponent& component) {
    const auto& learning = component.learning();
    if (learning.learning_rate_factor > 0)
      last = std::max(last, learning.learning_rate / learning.learning_rate_factor);
  });
  if (options.initial_learning_rate > 0 || last == 0) return;
  initial_learning_rate = std::min(initial_learning_rate, 2 * last);
  final_learning_rate = GivenOr(options.final_learning_rate, initial_learning_rate / (muon ? 50 : 10));
}

void Recipe::Preserve(const FitOptions& options) {
  if (options.num_epochs < 0) num_epochs = std::max(2.0, std::round(0.4 * num_epochs));
  most_dropout = 0;
  decays_weights = false;
  open_weights = {};
}

void Recipe::RevertToFirstRelease(const FitOptions& options) {
  const bool tuning = !options.init.empty();
  if (options.num_epochs < 0) num_epochs = std::round(FewerEpochsFor(hours) / (tuning ? 4 : 1));
  phone_lm_order = GivenOr(options.phone_lm_order, hours < 10 ? 2 : 4);
  const float rate = hours < 3 ? 0.003F : hours < 30 ? 0.001F : 0.0005F;
  initial_learning_rate = GivenOr(options.initial_learning_rate, tuning ? rate / 3 : rate);
  final_learning_rate = GivenOr(options.final_learning_rate, initial_learning_rate / 10);
}

float Recipe::MuonFactor(double frames_per_step) const {
  return muon ? static_cast<float>(std::sqrt(frames_per_step) / 7) : 0;
}

float Recipe::LearningRateAt(double progress) const {
  constexpr double kHeld = 0.3;
  const auto fallen = static_cast<float>(std::max(0.0, (progress - kHeld) / (1 - kHeld)));
  if (muon) return std::lerp(initial_learning_rate, final_learning_rate, fallen);
  return static_cast<float>(initial_learning_rate * std::pow(final_learning_rate / initial_learning_rate, progress));
}

float Recipe::RateToLeave() const { return std::max(final_learning_rate, initial_learning_rate / 10); }

std::string Recipe::DropoutSchedule(const FitOptions& options) const {
  if (options.dropout_schedule != "auto") return options.dropout_schedule;
  return fmt::format("0,0@0.1,{0}@0.3,{0}@0.7,{1}", most_dropout, most_dropout / 4);
}

std::string Recipe::RenormSchedule(const FitOptions& options) const {
  return renormalizes_late && options.renorm_schedule.empty() ? "1:0,1:0@0.7,3:5@0.9,3:5" : options.renorm_schedule;
}

}  // namespace doppio::fit
