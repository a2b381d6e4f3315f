#include "fit/train/inheritance.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "cluster/ranks.h"
#include "cudamatrix/device.h"
#include "cudamatrix/precision.h"
#include "io/file.h"

namespace doppio::fit {
namespace {

constexpr const char* kGiven = "the options given";
constexpr const char* kAsked = "the precision asked for";

// Those of release 0.1.0, whose runs did not record which options were given.
constexpr std::array<std::pair<const char*, const char*>, 5> kFormerDefaults{
    {{"--frames-per-minibatch", "4000"},
     {"--dropout-schedule", "0,0@0.1,0.4@0.3,0.4@0.7,0.1"},
     {"--realign-at", "0"},
     {"--spec-augment", "0.25"},
     {"--mask-frames", "6"}}};

}  // namespace

Inheritance::Inheritance(RunFolder& folder) : folder_(folder) {
  const std::string lines = cluster::CurrentRanks().Lead([&] { return folder.EarlierSettings(); });
  for (const std::string_view line : Split(lines, '\n')) {
    if (const size_t equals = line.find('='); equals != std::string_view::npos)
      earlier_[std::string(line.substr(0, equals))] = line.substr(equals + 1);
  }
}

std::optional<std::string> Inheritance::Earlier(const std::string& name) const {
  const auto found = earlier_.find(name);
  return found == earlier_.end() ? std::nullopt : std::optional(found->second);
}

void Inheritance::Settle(FitOptions& options) {
  options.RestoreDefaults();
  if (const std::optional<std::string> list = Earlier(kGiven)) {
    const std::vector<std::string_view> given_then = SplitWords(*list);
    for (const auto& [name, value] : options.Values()) {
      const std::optional<std::string> then = Earlier(name);
      if (!then || then == value || options.IsGiven(name) ||
          std::count(given_then.begin(), given_then.end(), name) > 0) {
        continue;
      }
      WithContext(folder_.File("checkpoint.txt"), [&, &name = name] { options.SetDefault(name, *then); });
      mattered_ = true;
    }
  }
  for (const auto& [name, former] : kFormerDefaults) {
    if (Earlier(kGiven) || Earlier(name) != former || options.IsGiven(name)) continue;
    options.SetDefault(name, former);
    mattered_ = true;
  }
  if (!earlier_.empty() && !Earlier("--conditions")) {  // It began before there were any.
    if (!options.IsGiven("--conditions") && options.augment.rooms.empty()) {
      options.SetDefault("--conditions", "0");
      mattered_ = true;
    } else if (options.augment.conditions > 0) {
      folder_.Depart("it trained without the conditions of real recordings");
    }
  }
  if (!earlier_.empty() && !Earlier("--optimizer")) {  // It began before there was a choice.
    if (options.optimizer == "muon" || options.bidirectional) {
      folder_.Depart("it had a one-way network and natural gradient");
    } else if (options.optimizer == "auto") {
      options.SetDefault("--optimizer", "natural-gradient");
      mattered_ = true;
    }
  }
  if (!earlier_.empty() && !Earlier("--transcript-weight") && !options.lm.empty()) {  // It began before any mixing.
    if (options.transcript_weight > 0) {
      folder_.Depart("it kept the transcripts out of the language model");
    } else if (options.transcript_weight < 0) {
      options.SetDefault("--transcript-weight", "0");
      mattered_ = true;
    }
  }
  folder_.Note(options.Values());
  folder_.Record({{kGiven, Join(options.Given(), " ")}});
}

template <typename T>
void Inheritance::Settle(const std::string& name, bool chosen, T& value) {
  if (const std::optional<std::string> text = Earlier(name); text && chosen) {
    const std::optional<T> then = ParseNumber<T>(*text);
    if (!then || !(*then >= 0 && *then <= 1e6))
      Fail("{}: {} cannot be '{}'", folder_.File("checkpoint.txt"), name, Printable(*text));
    mattered_ |= *then != std::exchange(value, *then);
  }
  folder_.Record({{name, fmt::format("{}", value)}});
}

void Inheritance::Settle(const FitOptions& options, Recipe& recipe) {
  if (!earlier_.empty() && !Earlier("the number of epochs")) {
    recipe.RevertToFirstRelease(options);
    mattered_ = true;
  }
  Settle("the frames in a minibatch", options.frames_per_minibatch == 0, recipe.pacing.frames_per_minibatch);
  Settle("the easy epochs", true, recipe.pacing.easy_epochs);
  Settle("the share with masks", options.augment.spec_augment < 0, recipe.pacing.masked_share);
  if (!earlier_.empty() && !Earlier("--warp")) {  // It began before there were any.
    if (options.augment.warp > 0) {
      folder_.Depart("it trained without warps");
    } else {
      mattered_ |= std::exchange(recipe.pacing.warp, 0) > 0;
    }
  }
  Settle("the strength of warps", options.augment.warp < 0, recipe.pacing.warp);
  Settle("the most dropout", true, recipe.most_dropout);
  Settle("the time to realign", options.realign_at < 0, recipe.realign_at);
  Settle("the number of epochs", options.num_epochs < 0, recipe.num_epochs);
  Settle("the most pdfs", options.num_pdfs == 0, recipe.num_pdfs);
  Settle("the order of the phone model", options.phone_lm_order == 0, recipe.phone_lm_order);
  Settle("the first learning rate", options.initial_learning_rate == 0, recipe.initial_learning_rate);
  Settle("the last learning rate", options.final_learning_rate == 0, recipe.final_learning_rate);
  if (!Adopts("the weights of the search", "validated", "fixed")) recipe.open_weights = {};
  if (recipe.renormalizes_late) recipe.renormalizes_late = Adopts("the start of renormalization", "late", "early");
  folder_.Note({{"the choice of the word penalty", recipe.open_weights.word_penalty ? "open" : "fixed"}});

  // The folder's copy of the default network counts only if nobody has edited it.
  const auto is_earlier = [&](const std::string& text) {
    return Earlier("the network") == Digest().Add(text).ToString();
  };
  const bool was_default = Earlier("the kind of network") != "given" && !earlier_.empty();
  const bool is_default = options.network.empty() && options.init.empty();
  folder_.Record({{"the kind of network", is_default ? "default" : "given"}});
  if (!was_default || !is_default || is_earlier(recipe.xconfig)) return;
  const std::string path = folder_.File("network.xconfig");
  const std::string copy =
      cluster::CurrentRanks().Lead([&] { return io::PathExists(path) ? io::ReadWholeFile(path) : ""; });
  if (!is_earlier(copy)) return;
  recipe.xconfig = copy;
  mattered_ = true;
}

bool Inheritance::Adopts(const std::string& name, const std::string& present, const std::string& former) {
  const bool adopts = earlier_.empty() || Earlier(name) == present;
  folder_.Record({{name, adopts ? present : former}});
  mattered_ |= !adopts;
  return adopts;
}

Precision Inheritance::SettlePrecision(const FitOptions& options, Console& console) {
  const bool automatic = options.precision == "auto";
  Precision asked = automatic ? CurrentContext().precision : PrecisionNamed(options.precision);
  if (automatic && asked == Precision::kFp32 && ActiveGpu() == nullptr) asked = Precision::kBf16;
  const std::string fresh =
      cluster::CurrentRanks().Lead([&] { return std::string(NameOf(HasPrecision(asked) ? asked : Precision::kFp32)); });
  const std::optional<std::string> then = Earlier("--precision");
  const bool inherits = then && (automatic || options.precision == then || options.precision == Earlier(kAsked));
  const std::string name = inherits ? *then : fresh;
  mattered_ |= name != fresh;
  folder_.Note({{"--precision", name}});
  folder_.Record({{kAsked, options.precision}});

  const Precision precision = WithContext(folder_.File("checkpoint.txt"), [&] { return PrecisionNamed(name); });
  if (!automatic && !inherits && precision != asked) {
    Context context = CurrentContext();
    context.precision = asked;
    const ContextScope scope(context);
    WarnIfPrecisionIsMissing();
  }
  if (HasPrecision(precision)) return precision;
  const Precision nearest = precision == Precision::kBf16 ? Precision::kBf16Emulated : Precision::kFp32;
  console.Say("{:10} the run is in {}, which this device lacks, so it goes on in {}", "Note:", name, NameOf(nearest));
  return nearest;
}

}  // namespace doppio::fit
