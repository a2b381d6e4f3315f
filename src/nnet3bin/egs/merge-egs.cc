#include "nnet3bin/egs/merge-egs.h"

namespace doppio::nnet3bin {

void Declare(CommandLine& cli, MergeOptions& options) {
  cli.Add(options.minibatch_size, "minibatch-size",
          "Allowed sizes: 64 drops what is left over, 64,32 less of it and 1:64 none; 150=64/300=32 goes by the "
          "nearest number of input frames");
  cli.Add(options.compress, "compress", "Store the merged inputs with lossy compression");
  cli.Add(options.multilingual_eg, "multilingual-eg", "End the keys of chain minibatches with ?lang=<name>");
  cli.Add(options.group_by, "group-by",
          "A table such as utt2spk or utt2lang: only examples of one group share a minibatch");
  cli.Ignore("measure-output-frames", std::string("deprecated"));
  cli.Ignore("discard-partial-minibatches", std::string("deprecated"));
}

ExampleGroups::ExampleGroups(const std::string& rspecifier) : rspecifier_(rspecifier) {
  if (rspecifier.empty()) return;
  for (const auto& [key, group] : io::TableReader<std::string>(rspecifier)) {
    if (!groups_.emplace(key, group).second) Fail("{}: key '{}' is repeated", rspecifier, key);
  }
}

std::string ExampleGroups::Of(const std::string& key) const {
  if (rspecifier_.empty()) return "";
  auto found = groups_.find(key);
  if (found == groups_.end()) found = groups_.find(key.substr(0, key.rfind('-')));
  if (found == groups_.end()) Fail("example '{}' has no group in {}", key, rspecifier_);
  return found->second;
}

std::string MergeTally::CountMinibatch(int32_t size) {
  merged_ += size;
  return fmt::format("merged-{}-{}", minibatches_++, size);
}

void MergeTally::Finish(const MergeOptions& options, const std::string& rspecifier) const {
  if (examples_ == 0) FailNothingDone("{}: the input is empty: there are no examples", rspecifier);
  if (minibatches_ == 0) {
    FailNothingDone(
        "{}: nothing was written, since the {} examples do not fill one minibatch of equal lengths with "
        "--minibatch-size={}; a range such as 1:64 allows smaller ones",
        rspecifier, examples_, options.minibatch_size);
  }
  Log("Merged {} examples into {} minibatches, and discarded {} that were left over.", merged_, minibatches_,
      examples_ - merged_);
}

}  // namespace doppio::nnet3bin
