#include "recognizer/folder/ivector-config.h"

#include "base/error.h"
#include "io/file.h"

namespace doppio::recognizer {

void Declare(Flags& flags, feat::OnlineCmvnOptions& options) {
  flags.Add(options.cmn_window, "cmn-window", "Frames in the window, which ends with the one that is normalized")
      .Positive();
  flags.Add(options.speaker_frames, "speaker-frames", "The most that the speaker's earlier utterances fill of a window")
      .AtLeast(0);
  flags.Add(options.global_frames, "global-frames", "The most that the global statistics fill of what is then left")
      .AtLeast(0);
  flags.Add(options.norm_means, "norm-means", "Subtract the mean");
  flags.Add(options.norm_vars, "norm-vars", "Also divide by the standard deviation");
  flags.Add(options.skip_dims, "skip-dims", "Columns to leave alone, as in 13:14:15");
}

void Declare(Flags& flags, IvectorConfig& config) {
  feat::ExtractorOptions& options = config.options;
  flags.Add(config.lda_matrix, "lda-matrix", "The extractor's final.mat, which multiplies the spliced frames");
  flags.Add(config.global_cmvn_stats, "global-cmvn-stats", "Its global_cmvn.stats");
  flags.Add(config.cmvn_config, "cmvn-config", "Its online_cmvn.conf, with options of apply-cmvn-online");
  flags.Add(config.splice_config, "splice-config", "Its splice.conf, with --left-context and --right-context");
  flags.Add(config.diag_ubm, "diag-ubm", "Its final.dubm");
  flags.Add(config.ivector_extractor, "ivector-extractor", "Its final.ie");
  flags.Add(options.ivector_period, "ivector-period", "Frames from one estimate to the next").Positive();
  flags.Add(options.num_gselect, "num-gselect", "The most Gaussians that a frame counts for").Positive();
  flags.Add(options.min_post, "min-post", "Smaller posteriors are dropped").AtLeast(0).Below(0.5);
  flags.Add(options.posterior_scale, "posterior-scale", "Multiplies the posteriors, since frames are not independent")
      .Positive()
      .AtMost(1);
  flags
      .Add(options.max_count, "max-count", "If positive, the prior gains weight once the scaled posteriors sum to more")
      .AtLeast(0);
  flags
      .Add(options.max_remembered_frames, "max-remembered-frames",
           "The most that a speaker's earlier utterances count for")
      .AtLeast(0);
  flags.Add(options.online_cmvn_iextractor, "online-cmvn-iextractor",
            "Normalize the frames of the statistics too, and not only those that choose Gaussians");
  flags.Add(options.use_most_recent_ivector, "use-most-recent-ivector",
            "In a decoder, estimate anew for each chunk instead of once in a period");
  auto greedy = std::make_shared<bool>(false);
  flags.Add(*greedy, "greedy-ivector-extractor", "Implies --use-most-recent-ivector");
  flags.AfterParsing([greedy, &options] { options.use_most_recent_ivector |= *greedy; });
}

feat::OnlineCmvnOptions ReadOnlineCmvnConfig(const std::string& path) {
  feat::OnlineCmvnOptions options;
  Flags flags;
  Declare(flags, options);
  flags.ApplyFile(path);
  return options;
}

std::shared_ptr<const feat::IvectorExtractor> ReadExtractor(IvectorConfig config, Locate locate) {
  const auto file = [&](const std::string& path, std::string_view option) {
    if (path.empty()) Fail(ErrorKind::kBadSetting, "the i-vector extractor needs --{}", option);
    return locate(path);
  };
  Flags splice;
  splice.Add(config.options.left_context, "left-context", "").Between(0, 1000);
  splice.Add(config.options.right_context, "right-context", "").Between(0, 1000);
  splice.ApplyFile(file(config.splice_config, "splice-config"));
  config.options.cmvn = ReadOnlineCmvnConfig(file(config.cmvn_config, "cmvn-config"));
  auto lda = ReadObject<Matrix>(file(config.lda_matrix, "lda-matrix"));
  auto stats = ReadObject<DoubleMatrix>(file(config.global_cmvn_stats, "global-cmvn-stats"));
  const auto gmm = ReadObject<feat::DiagonalGmm>(file(config.diag_ubm, "diag-ubm"));
  const std::string path = file(config.ivector_extractor, "ivector-extractor");
  const auto subspace = ReadObject<feat::IvectorSubspace>(path);
  return WithContext(path, [&] {
    return std::make_shared<feat::IvectorExtractor>(config.options, std::move(lda), std::move(stats), gmm, subspace);
  });
}

void AdoptExtractor(const IvectorConfig& config, Locate locate, ModelParts& parts) {
  parts.extractor = ReadExtractor(config, locate);
  parts.paths.insert({{"ivector/final.mat", locate(config.lda_matrix)},
                      {"ivector/global_cmvn.stats", locate(config.global_cmvn_stats)},
                      {"ivector/online_cmvn.conf", locate(config.cmvn_config)},
                      {"ivector/splice.conf", locate(config.splice_config)},
                      {"ivector/final.dubm", locate(config.diag_ubm)},
                      {"ivector/final.ie", locate(config.ivector_extractor)}});
}

IvectorConfig ReadIvectorConfig(const std::string& path) {
  IvectorConfig config;
  Flags flags;
  Declare(flags, config);
  flags.ApplyFile(path);
  flags.Finish();
  return config;
}

}  // namespace doppio::recognizer
