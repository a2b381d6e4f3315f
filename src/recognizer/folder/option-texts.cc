#include "recognizer/folder/option-texts.h"

#include <fmt/core.h>

namespace doppio::recognizer {
namespace {

template <typename Options>
class OptionLines {
 public:
  explicit OptionLines(const Options& options, Options usual = {}, std::string prefix = "")
      : options_(options), usual_(std::move(usual)), prefix_(std::move(prefix)) {}

  template <typename T>
  OptionLines& Add(std::string_view name, T Options::*member) {
    if (options_.*member != usual_.*member) text_ += fmt::format("--{}{}={}\n", prefix_, name, options_.*member);
    return *this;
  }

  const std::string& text() const { return text_; }

 private:
  const Options& options_;
  Options usual_;
  std::string prefix_;
  std::string text_;
};

}  // namespace

std::string DecodingOptionsText(const StreamSettings& settings) {
  using Rule = decoder::EndpointRule;
  std::string text = OptionLines(settings.search)
                         .Add("beam", &SearchOptions::beam)
                         .Add("lattice-beam", &SearchOptions::lattice_beam)
                         .Add("max-active", &SearchOptions::max_active)
                         .Add("min-active", &SearchOptions::min_active)
                         .Add("beam-delta", &SearchOptions::beam_delta)
                         .text();
  text += OptionLines(settings)
              .Add("frames-per-chunk", &StreamSettings::frames_per_chunk)
              .Add("extra-left-context-initial", &StreamSettings::extra_left_context)
              .text();
  text +=
      OptionLines(settings.endpoint).Add("endpoint.silence-phones", &decoder::EndpointOptions::silence_phones).text();
  for (size_t i = 0; i < settings.endpoint.rules.size(); ++i) {
    text += OptionLines(settings.endpoint.rules[i], decoder::EndpointOptions().rules[i],
                        fmt::format("endpoint.rule{}.", i + 1))
                .Add("must-contain-nonsilence", &Rule::must_contain_nonsilence)
                .Add("min-trailing-silence", &Rule::min_trailing_silence)
                .Add("max-relative-cost", &Rule::max_relative_cost)
                .Add("min-utterance-length", &Rule::min_utterance_length)
                .text();
  }
  return text;
}

std::string OptionsText(const decoder::SilenceWeightOptions& options) {
  using Options = decoder::SilenceWeightOptions;
  return OptionLines(options, {}, "ivector-silence-weighting.")
      .Add("silence-phones", &Options::silence_phones)
      .Add("silence-weight", &Options::silence_weight)
      .Add("max-state-duration", &Options::max_state_duration)
      .text();
}

std::string OptionsText(const feat::OnlineCmvnOptions& options) {
  using Options = feat::OnlineCmvnOptions;
  return "# Options of apply-cmvn-online\n" + OptionLines(options)
                                                  .Add("cmn-window", &Options::cmn_window)
                                                  .Add("speaker-frames", &Options::speaker_frames)
                                                  .Add("global-frames", &Options::global_frames)
                                                  .Add("norm-means", &Options::norm_means)
                                                  .Add("norm-vars", &Options::norm_vars)
                                                  .Add("skip-dims", &Options::skip_dims)
                                                  .text();
}

// The paths come last, since they are required, and so show that a file is whole.
std::string OptionsText(const feat::ExtractorOptions& options, const std::string& configs, const std::string& files) {
  using Options = feat::ExtractorOptions;
  return OptionLines(options)
             .Add("ivector-period", &Options::ivector_period)
             .Add("num-gselect", &Options::num_gselect)
             .Add("min-post", &Options::min_post)
             .Add("posterior-scale", &Options::posterior_scale)
             .Add("max-count", &Options::max_count)
             .Add("max-remembered-frames", &Options::max_remembered_frames)
             .Add("online-cmvn-iextractor", &Options::online_cmvn_iextractor)
             .Add("use-most-recent-ivector", &Options::use_most_recent_ivector)
             .text() +
         fmt::format(
             "--splice-config={0}/splice.conf\n--cmvn-config={0}/online_cmvn.conf\n--lda-matrix={1}/final.mat\n"
             "--global-cmvn-stats={1}/global_cmvn.stats\n--diag-ubm={1}/final.dubm\n--ivector-extractor={1}/final.ie\n",
             configs, files);
}

}  // namespace doppio::recognizer
