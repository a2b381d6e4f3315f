#include "fit/long-recordings.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "cluster/messages.h"
#include "fit/fit.h"
#include "nnet3/infer/inference.h"
#include "recognizer/aligner.h"

namespace doppio::fit {
namespace {

// A step's memory grows with the square of an utterance's length.
constexpr double kLongestToTrainOn = 300;

// Where short utterances are scarce, the shortest of the long ones are trained on whole. It is 0 if there is nothing.
double LongestForAligner(const FitOptions& options, const Corpus& corpus, const feat::FrontEnd& front_end) {
  constexpr double kEnough = 1800;
  std::vector<double> lengths;
  for (const Item& item : corpus.too_long) lengths.push_back(front_end.SecondsOf(item.frames));
  std::sort(lengths.begin(), lengths.end());
  if (!options.init.empty()) return lengths.back() + 1;
  double longest = corpus.train.empty() ? 0 : options.max_duration;
  double total = front_end.SecondsOf(corpus.train_frames);
  for (size_t i = 0; i < lengths.size() && lengths[i] <= kLongestToTrainOn && total < kEnough; total += lengths[i++])
    longest = lengths[i] + 0.001;
  return longest;
}

void MakeAligner(const FitOptions& options, double longest, std::span<const std::string> corpora,
                 const std::string& folder) {
  FitOptions own;
  Flags flags;
  own.Declare(flags);
  own.for_cutting = own.overwrite = true;
  own.lexicon = options.lexicon;
  own.valid = options.valid;
  own.init = options.init;
  own.feature_config = options.feature_config;
  own.precision = options.precision;
  own.distributed = options.distributed;
  own.max_dropped = 1;
  own.watcher = [&](const Progress& progress) {
    if (options.watcher) options.watcher({Stage::kCutting, progress.share, progress.text});
  };
  const std::map<std::string, std::string> values = options.Values();
  for (const char* name : {"--oov", "--exact-text", "--sample-rate", "--frame-subsampling-factor", "--srand"})
    own.Give(name, values.at(name));
  if (!options.feature_type.empty()) own.Give("--feature-type", options.feature_type);
  if (!options.init.empty() && !options.cmvn.empty()) own.Give("--cmvn", options.cmvn);
  if (!options.init.empty()) own.Give("--num-epochs", "0");
  if (!options.init.empty()) own.Give("--specialize", "1");  // So that the graph has all words of the transcripts.
  if (options.valid.empty()) own.Give("--num-valid-utts", "0");
  own.Give("--max-duration", fmt::format("{}", longest));
  own.Give("--lm-order", "1");
  own.Give("--conditions", "0");
  Fit(own, corpora, folder);
}

Cuts AlignAndCut(const std::string& model, std::span<const Item> items, double most_seconds) {
  const recognizer::Aligner aligner{recognizer::Model(model)};
  std::vector<Cut> results(items.size());
  nnet3::ForEachUtterance(std::ssize(items), [&](int64_t i) {
    const std::vector<std::string> words = items[i].source.words->ToList();
    try {
      data::UtteranceReader reader;
      const recognizer::Alignment found = aligner.Align(items[i].source, words, {}, reader);
      if (found.words.size() != words.size()) Fail("its transcript has punctuation among its words");
      results[i] = CutAtPauses(found.words, found.seconds, most_seconds);
    } catch (const Error& error) {
      results[i].failure = error.what();
    }
  });
  Cuts cuts;
  for (size_t i = 0; i < items.size(); ++i) cuts[items[i].source.id] = std::move(results[i]);
  return cuts;
}

}  // namespace

Cuts CutLongRecordings(const FitOptions& options, std::span<const std::string> corpora, const std::string& folder,
                       const Corpus& corpus, const feat::FrontEnd& front_end, Console& console) {
  const double longest = LongestForAligner(options, corpus, front_end);
  if (longest == 0) {
    Cuts cuts;
    for (const Item& item : corpus.too_long) {
      cuts[item.source.id].failure = FormatMessage(
          "nothing is short enough to train an aligner on; add recordings of under 5 minutes, subtitles, or a model "
          "with `init`");
    }
    return cuts;
  }
  const std::string model = folder + "/.doppio-aligner";
  console.Say("{:10} {} over `max_duration`={:g}, so a model is first made to find the pauses in them",
              "Cutting:", FormatCount(std::ssize(corpus.too_long), "recording"), options.max_duration);
  WithContext("the model for cutting long recordings", [&] { MakeAligner(options, longest, corpora, model); });
  return cluster::FromFirstRank([&] {
           Manifest result{.cuts = AlignAndCut(model, corpus.too_long, options.max_duration)};
           std::error_code ignored;
           std::filesystem::remove_all(model, ignored);
           return result;
         })
      .cuts;
}

}  // namespace doppio::fit
