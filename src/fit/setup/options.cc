#include "fit/setup/options.h"

#include "base/error.h"
#include "fit/setup/schedule.h"

namespace doppio::fit {

template <typename T>
Flag& FitOptions::Add(Flags& flags, T& variable, const std::string& name, std::string_view help) {
  Flag& flag = flags.Add(variable, name, help);
  options_["--" + name] = {&flag, [&variable] { return fmt::format("{}", variable); },
                           [&variable, usual = variable] { variable = usual; }};
  return flag;
}

void FitOptions::DeclareData(Flags& flags) {
  flags.Add(lexicon, "lexicon", "Lines of a word and its phones. Without one, words are spelt with their letters");
  Add(flags, oov, "oov",
      "The lexicon's word for all that it lacks; by default those are guessed, and failing that are <unk> or <UNK>");
  Add(flags, exact_text, "exact-text",
      "Take transcripts as they stand: case and punctuation count, and an empty one is silence");
  flags.Add(lm, "lm", "An ARPA language model. Without one, it is estimated from the transcripts");
  Add(flags, lm_order, "lm-order", "Order of the language model that is estimated from the transcripts").Between(1, 6);
  Add(flags, transcript_weight, "transcript-weight",
      "Share of the transcripts in a mix with --lm; -1 to choose up to 0.3 if that has over 5,000 words, else 0")
      .Between(-1, 0.9);
  Add(flags, word_penalty, "word-penalty",
      "Cost of each word in decoding; unless given, the best for the validation utterances")
      .Between(-100, 100);
  Add(flags, acoustic_scale, "acoustic-scale",
      "Weight of the audio against the language model; 0 for the best in validation, or as in --init")
      .Between(0, 100);
  flags.Add(valid, "valid", "A corpus to validate on, in place of utterances held out of training");
  Add(flags, num_valid_utts, "num-valid-utts",
      "Utterances to hold out; -1 for one in 10 to 30, at most 300, of whole speakers if they fit")
      .AtLeast(-1);
  Add(flags, max_duration, "max-duration", "Longer utterances are cut at pauses, in seconds").Positive();
  flags
      .Add(max_dropped, "max-dropped", "Stop if more than this share of the utterances, or of their audio, is unusable")
      .Between(0, 1);
}

void FitOptions::DeclareModel(Flags& flags) {
  Add(flags, sample_rate, "sample-rate",
      "Rate that audio is converted to, in Hz; 0 for the corpus's usual rate, up to 16000")
      .Between(0, 192000);
  Add(flags, feature_type, "feature-type", "fbank, mfcc, or external to train on feats.scp as it stands")
      .OneOf({"fbank", "mfcc", "external"});
  flags.Add(feature_config, "feature-config", "Options of compute-fbank-feats or compute-mfcc-feats, in a file");
  Add(flags, cmvn, "cmvn", "Whose mean is subtracted: none (the default), online (the last 6 s), utterance or speaker")
      .OneOf({"online", "utterance", "speaker", "none"});
  Add(flags, frame_subsampling_factor, "frame-subsampling-factor", "Input frames per output; 0 for 3, or as in --init")
      .Between(0, 10);
  flags.Add(network, "network", "An xconfig file. Without one, a TDNN-F is sized to the corpus");
  Add(flags, bidirectional, "bidirectional",
      "Add an LSTM in each direction to that; the model then takes whole recordings, and cannot be exported");
  Add(flags, num_pdfs, "num-pdfs", "Most outputs that the tree may have; 0 to suit the corpus").Between(0, 100000);
  flags.Add(init, "init",
            "Fine-tune this model: ours, Vosk's, or a Kaldi folder from chain training or for online decoding");
  Add(flags, specialize, "specialize",
      "From 0, the model of --init as it is, to 1, for the new speech alone; -1 for 0.5 if the model is published or "
      "has over 5,000 words, else 1")
      .Between(-1, 1);
  Add(flags, freeze, "freeze", "Components that do not change, as in 'tdnn1.* tdnnf2.*'");
  Add(flags, learning_rate_factors, "learning-rate-factors",
      "Rules such as '*=0.25 output*=1' for components; the last that matches holds");
}

void FitOptions::DeclareTraining(Flags& flags) {
  flags
      .Add(precision, "precision",
           "Of matrix products: fp32, tf32 (GPU), bf16 or bf16-emulated; auto for bf16 on a processor that has it")
      .OneOf({"auto", "fp32", "tf32", "bf16", "bf16-emulated"});
  Add(flags, optimizer, "optimizer", "muon or natural-gradient; auto for the first, unless --init is given")
      .OneOf({"auto", "muon", "natural-gradient"});
  Add(flags, srand, "srand", "Seed of all random choices");
  Add(flags, num_epochs, "num-epochs", "Passes over the corpus; -1 to suit its size. 0 with --init only makes a graph")
      .Between(-1, 100000);
  Add(flags, frames_per_minibatch, "frames-per-minibatch",
      "Input frames in a step, padding included; 0 to suit the corpus")
      .AtLeast(0);
  Add(flags, initial_learning_rate, "initial-learning-rate",
      "Rate of the first step; 0 to suit the corpus, and the model of --init")
      .Between(0, 1e6);
  Add(flags, final_learning_rate, "final-learning-rate",
      "Rate of the last step; 0 for a fiftieth of the initial one, or a tenth with natural gradient")
      .Between(0, 1e6);
  Add(flags, dropout_schedule, "dropout-schedule",
      "Proportions as [pattern=]value,value@position,...,value; auto to suit the run");
  Add(flags, renorm_schedule, "renorm-schedule",
      "As --dropout-schedule, with values r-max:d-max; by default the built-in ramp, or a late one for over 3 hours");
  Add(flags, realign_at, "realign-at",
      "Share of training after which to realign and cluster a new tree; 0 for never, -1 to suit the corpus")
      .Between(-1, 0.8);
  Add(flags, average, "average", "The final model is the average over this last share of training").Between(0, 1);
  Add(flags, xent_regularize, "xent-regularize", "Weight of the cross-entropy output, if the network has one")
      .Between(0, 100);
  Add(flags, leaky_hmm_coefficient, "leaky-hmm-coefficient", "Chance of a jump in the denominator graph")
      .Positive()
      .Below(1);
  Add(flags, phone_lm_order, "phone-lm-order", "Order of the denominator's phone model; 0 for 4 or 2, to suit the run")
      .Between(0, 6);
  flags.Add(overwrite, "overwrite", "Start afresh if the folder has a run with other data or options");
}

void FitOptions::DeclareAugmentation(Flags& flags) {
  Add(flags, augment.speed, "perturb-speed", "Speeds are from 1 - this to 1 + this").Between(0, 0.5);
  Add(flags, augment.volume, "perturb-volume", "Gains are within this many decibels").Between(0, 40);
  Add(flags, augment.warp, "warp", "Strength of random bends in time and frequency; -1 for 1 or 0, to suit the run")
      .Between(-1, 2.5);
  flags.Add(augment.noise, "noise", "Background noise to mix in: a folder of recordings, scp:noise.scp or a pack");
  Add(flags, augment.noise_probability, "noise-probability", "Share of utterances that get some of --noise")
      .Between(0, 1);
  Add(flags, augment.min_snr, "min-snr", "Least signal-to-noise ratio, in decibels").Between(-100, 100);
  Add(flags, augment.max_snr, "max-snr", "Greatest signal-to-noise ratio, in decibels").Between(-100, 100);
  Add(flags, augment.spec_augment, "spec-augment",
      "Share of utterances that get SpecAugment's masks; -1 to suit the run")
      .Between(-1, 1);
  Add(flags, augment.mask_bins, "mask-bins", "Widest of SpecAugment's two frequency masks, as a share of the bins")
      .Between(0, 1);
  Add(flags, augment.mask_frames, "mask-frames", "SpecAugment's longest time mask; there is one per 100 frames")
      .Between(0, 100);
}

void FitOptions::DeclareConditions(Flags& flags) {
  flags.Add(augment.rooms, "rooms", "Impulse responses of rooms, in the forms of --noise, to use beside made-up ones");
  Add(flags, augment.max_reverberation, "max-reverberation",
      "Most seconds that a made-up room takes to fall by 60 dB; about 2.5 for halls")
      .Between(0.2, 10);
  Add(flags, augment.conditions, "conditions",
      "Multiplies the seven shares of utterances below; 0 trains only for audio like the corpus's")
      .Between(0, 10);
  const auto share = [&](float& variable, const std::string& name, std::string_view help) {
    Add(flags, variable, name + "-probability", help).Between(0, 1);
  };
  share(augment.quiet, "quiet", "Share that are made up to 40 dB quieter");
  share(augment.padded, "padding", "Share that get silence or faint noise before and after");
  Add(flags, augment.speechless, "speechless-probability",
      "Share that give way to sounds without speech; at most half do")
      .Between(0, 0.5);
  share(augment.room, "room", "Share that are made to reverberate");
  share(augment.generated_noise, "generated-noise", "Share of those without some of --noise that get made-up noise");
  share(augment.microphone, "microphone", "Share whose spectrum is coloured, as by another microphone");
  share(augment.telephone, "telephone", "Share that are cut to a telephone's band");
}

void FitOptions::Declare(Flags& flags) {
  DeclareData(flags);
  DeclareModel(flags);
  DeclareTraining(flags);
  DeclareAugmentation(flags);
  DeclareConditions(flags);
  flags.AfterParsing([this] { Check(); });
}

void FitOptions::Check() const {
  if (num_epochs < 0 && num_epochs != -1) Fail(ErrorKind::kBadSetting, "`num_epochs`={} is negative", num_epochs);
  if (num_epochs == 0 && init.empty())
    Fail(ErrorKind::kBadSetting, "`num_epochs`=0 would leave the network random; it is for use with `init`");
  if (!init.empty() && !network.empty())
    Fail(ErrorKind::kBadSetting, "`network` and `init` exclude each other, since a model has its network");
  if (bidirectional && !(init.empty() && network.empty()))
    Fail(ErrorKind::kBadSetting, "`bidirectional` changes the default network, so it excludes `network` and `init`");
  if (!valid.empty() && num_valid_utts >= 0)
    Fail(ErrorKind::kBadSetting, "`valid` and `num_valid_utts` exclude each other");
  if (sample_rate != 0 && sample_rate < 4000)
    Fail(ErrorKind::kBadSetting, "`sample_rate`={} is too low; the unit is hertz", sample_rate);
  if (sample_rate != 0 && !feature_config.empty()) {
    Fail(ErrorKind::kBadSetting, "`sample_rate` is for the default features; put `sample_frequency` in {}",
         feature_config);
  }
  if (specialize != -1 && (specialize < 0 || init.empty()))
    Fail(ErrorKind::kBadSetting, "`specialize` is from 0 to 1, and is for use with `init`");
  if (transcript_weight != -1 && (transcript_weight < 0 || (transcript_weight > 0 && lm.empty())))
    Fail(ErrorKind::kBadSetting, "`transcript_weight` is from 0 to 0.9, and is for use with `lm`");
  if (phone_lm_order == 1) Fail(ErrorKind::kBadSetting, "`phone_lm_order` must be at least 2");
  if (augment.min_snr > augment.max_snr)
    Fail(ErrorKind::kBadSetting, "`min_snr`={} is above `max_snr`={}", augment.min_snr, augment.max_snr);
  if (!augment.rooms.empty() && augment.ShareOf(augment.room) == 0)
    Fail(ErrorKind::kBadSetting, "`rooms` would not be used, since `conditions` or `room_probability` is 0");
  if (realign_at < 0 && realign_at != -1) Fail(ErrorKind::kBadSetting, "`realign_at`={} is negative", realign_at);
  if (augment.spec_augment < 0 && augment.spec_augment != -1)
    Fail(ErrorKind::kBadSetting, "`spec_augment`={} is negative", augment.spec_augment);
  if (augment.warp < 0 && augment.warp != -1) Fail(ErrorKind::kBadSetting, "`warp`={} is negative", augment.warp);
  if (frames_per_minibatch != 0 && frames_per_minibatch < 100)
    Fail(ErrorKind::kBadSetting, "`frames_per_minibatch`={} must be at least 100", frames_per_minibatch);
  if (dropout_schedule != "auto") Schedule::OfDropout(dropout_schedule);
  Schedule::OfRenormLimits(renorm_schedule);
}

std::map<std::string, std::string> FitOptions::Values() const {
  std::map<std::string, std::string> values;
  for (const auto& [name, option] : options_) values[name] = option.value();
  return values;
}

std::vector<std::string> FitOptions::Given() const {
  std::vector<std::string> names;
  for (const auto& [name, option] : options_) {
    if (option.flag->given()) names.push_back(name);
  }
  return names;
}

void FitOptions::Give(const std::string& name, std::string_view value) { options_.at(name).flag->Set(value); }

// A copy of the flag checks the value, and the option still counts as not given.
void FitOptions::SetDefault(const std::string& name, std::string_view value) {
  Flag(*options_.at(name).flag).Set(value);
  Check();
}

void FitOptions::RestoreDefaults() {
  for (const auto& [name, option] : options_) {
    if (!option.flag->given()) option.restore();
  }
}

}  // namespace doppio::fit
