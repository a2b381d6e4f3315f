// The options of nnet3-fit. Those that are 0, -1, "auto" or empty by default are chosen to suit the corpus.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/flags.h"
#include "base/pinned.h"
#include "data/ivector-table.h"
#include "fit/setup/progress.h"
#include "train/distributed.h"

namespace doppio::fit {

// A language model with more words than this is for speech in general, and not for one task.
inline constexpr int32_t kGeneralVocabulary = 5000;

struct AugmentOptions {
  float speed = 0.2F;
  float volume = 6;
  float warp = -1;
  std::string noise;
  float noise_probability = 0.5F;
  float min_snr = 3;
  float max_snr = 30;
  float spec_augment = -1;
  float mask_bins = 0.15F;
  int32_t mask_frames = 10;

  std::string rooms;
  float max_reverberation = 1;
  float conditions = 1;
  float quiet = 0.3F;  // These are shares of the utterances, before `conditions` multiplies them.
  float padded = 0.5F;
  float speechless = 0.03F;
  float room = 0.2F;
  float generated_noise = 0.25F;
  float microphone = 0.5F;
  float telephone = 0.15F;

  float ShareOf(float condition) const { return conditions * condition; }
};

class FitOptions : Pinned {
 public:
  // The data and the language.
  std::string lexicon;
  std::string oov;
  bool exact_text = false;
  std::string lm;
  int32_t lm_order = 3;
  float transcript_weight = -1;
  float word_penalty = 0;
  float acoustic_scale = 0;
  std::string valid;
  int32_t num_valid_utts = -1;
  float max_duration = 60;
  float max_dropped = 0.25F;
  data::IvectorOptions ivectors;

  DistributedOptions distributed;  // It may change when a run resumes.

  // The model.
  int32_t sample_rate = 0;
  std::string feature_type;
  std::string feature_config;
  std::string cmvn;
  int32_t frame_subsampling_factor = 0;
  std::string network;
  bool bidirectional = false;
  int32_t num_pdfs = 0;
  std::string init;
  float specialize = -1;
  std::string freeze;
  std::string learning_rate_factors;

  // The training.
  std::string precision = "auto";
  std::string optimizer = "auto";
  int32_t srand = 0;
  float num_epochs = -1;
  int32_t frames_per_minibatch = 0;
  float initial_learning_rate = 0;
  float final_learning_rate = 0;
  std::string dropout_schedule = "auto";
  std::string renorm_schedule;
  float realign_at = -1;
  float average = 0.15F;
  float xent_regularize = 0.1F;
  float leaky_hmm_coefficient = 0.1F;
  int32_t phone_lm_order = 0;
  AugmentOptions augment;

  bool overwrite = false;
  bool for_cutting = false;  // Whether the model is only to align another run's long recordings. It has no flag.
  Watcher watcher;

  FitOptions() = default;

  // All but the i-vectors and the ranks. The names are also those of a run's settings.txt.
  void Declare(Flags& flags);

  bool HasIvectors() const { return !ivectors.ivectors.empty() || !ivectors.online_ivectors.empty(); }

  // Each option that has a part in the result, and its value. Files are left to those who read them.
  std::map<std::string, std::string> Values() const;

  // These take and give the same names.
  std::vector<std::string> Given() const;
  bool IsGiven(const std::string& name) const { return options_.contains(name) && options_.at(name).flag->given(); }
  void Give(const std::string& name, std::string_view value);
  void SetDefault(const std::string& name, std::string_view value);
  void RestoreDefaults();

 private:
  struct Option {
    Flag* flag;
    std::function<std::string()> value;
    std::function<void()> restore;
  };

  void DeclareData(Flags& flags);
  void DeclareModel(Flags& flags);
  void DeclareTraining(Flags& flags);
  void DeclareAugmentation(Flags& flags);
  void DeclareConditions(Flags& flags);
  void Check() const;

  template <typename T>
  Flag& Add(Flags& flags, T& variable, const std::string& name, std::string_view help);

  std::map<std::string, Option> options_;
};

}  // namespace doppio::fit
