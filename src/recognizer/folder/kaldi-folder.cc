#include "recognizer/folder/kaldi-folder.h"

#include "base/error.h"
#include "base/flags.h"
#include "base/text.h"
#include "feat/cmvn.h"
#include "io/file.h"
#include "io/folders.h"
#include "lang/lang.h"

namespace doppio::recognizer {

std::string FindKaldiFeatureConfig(const std::string& folder) {
  for (const char* name : {"mfcc_hires.conf", "conf/mfcc_hires.conf", "conf/mfcc.conf", "conf/fbank.conf"}) {
    if (io::PathExists(folder + "/" + name)) return folder + "/" + name;
  }
  return "";
}

void ReadKaldiNormalization(const std::string& folder, feat::FeatureSettings& features) {
  if (io::PathExists(folder + "/online_cmvn")) {
    features.cmvn = "online";
    features.global_stats = ReadObject<DoubleMatrix>(folder + "/global_cmvn.stats");
    return;
  }
  const std::string path = folder + "/cmvn_opts";
  if (!io::PathExists(path)) Fail("{} is missing; say with `cmvn` how the model's features are normalized", path);
  feat::CmvnOptions cmvn;
  Flags flags;
  flags.Add(cmvn.norm_means, "norm-means", "");
  flags.Add(cmvn.norm_vars, "norm-vars", "");
  ForEachLine(path, [&](std::string_view line) {
    for (const std::string_view option : SplitWords(line)) flags.Apply(option);
  });
  features.cmvn = cmvn.norm_means ? "speaker" : "none";
  features.norm_vars = cmvn.norm_vars;
}

void ReadKaldiSubsampling(const std::string& folder, ModelSettings& settings) {
  const std::string path = folder + "/frame_subsampling_factor";
  if (!io::PathExists(path)) return;
  const std::vector<int32_t> numbers = lang::ReadIntegers(path);
  if (numbers.size() != 1 || numbers[0] < 1 || numbers[0] > 100)
    Fail("{}: expected a number from 1 to 100, such as 3", path);
  settings.frame_subsampling_factor = numbers[0];
}

}  // namespace doppio::recognizer
