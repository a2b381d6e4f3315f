// Files such as ivector_extractor.conf and online_cmvn.conf, whose lines are also the flags of tools.
#pragma once

#include <memory>
#include <string>

#include "base/flags.h"
#include "base/function-ref.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

struct IvectorConfig {
  std::string lda_matrix;
  std::string global_cmvn_stats;
  std::string cmvn_config;
  std::string splice_config;
  std::string diag_ubm;
  std::string ivector_extractor;
  feat::ExtractorOptions options;
};

void Declare(Flags& flags, feat::OnlineCmvnOptions& options);
void Declare(Flags& flags, IvectorConfig& config);

feat::OnlineCmvnOptions ReadOnlineCmvnConfig(const std::string& path);

// Gives the file that a config means by a path.
using Locate = FunctionRef<std::string(const std::string&)>;

std::shared_ptr<const feat::IvectorExtractor> ReadExtractor(IvectorConfig config, Locate locate);

// Gives the model that extractor, and the paths of its files.
void AdoptExtractor(const IvectorConfig& config, Locate locate, ModelParts& parts);

IvectorConfig ReadIvectorConfig(const std::string& path);

}  // namespace doppio::recognizer
