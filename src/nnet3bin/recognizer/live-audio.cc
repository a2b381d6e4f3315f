#include "nnet3bin/recognizer/live-audio.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/unicode.h"
#include "nnet3bin/recognizer/recognizer-input.h"
#include "nnet3bin/recognizer/status-line.h"
#include "recognizer/band-check.h"
#include "recognizer/stream.h"
#include "recognizer/text/lines.h"

namespace doppio::nnet3bin {
namespace {

class Listener {
 public:
  Listener(const data::Utterance& utterance, const LiveOptions& options, const OutputOptions& output)
      : utterance_(utterance),
        options_(options),
        format_(output.format),
        prints_(output.folder.empty()),
        output_(output, {&utterance, 1}) {}

  void Write(const recognizer::Result& sentence, int32_t channel, double seconds) {
    if (sentence.words.empty()) return;
    status_.Show("");
    partial_.clear();
    recognizer::Passage passage = recognizer::PassageOf(utterance_, seconds, sentence);
    passage.channel += channel;
    passage.names_channel = options_.by_channel;
    if (format_ == "text" && prints_ && !options_.by_channel && sentence.alternatives.empty())
      return output_.WriteText(sentence.Text() + "\n");
    output_.WriteNow(passage);
  }

  void ShowPartial(recognizer::Hypothesis partial) {
    constexpr int kColumns = 78;
    if (partial.words.empty() || std::exchange(partial_, partial.Text()) == partial.Text()) return;
    if (format_ == "json" && prints_) return output_.WriteText(recognizer::PartialToJson(partial));
    if (!status_.on_terminal()) return fmt::print(stderr, "{}\n", partial_);
    while (DisplayWidth(partial.Text()) > kColumns) partial.words.erase(partial.words.begin());
    status_.Show(partial.Text());
  }

  // An empty passage gives a file its length, and a header even without speech.
  void Finish(double seconds) {
    status_.Show("");
    std::vector<recognizer::Passage> rest;
    if (format_ != "text" && format_ != "json") rest.push_back(recognizer::PassageOf(utterance_, seconds, {}));
    output_.Write(utterance_, rest);
    output_.Finish("transcribed");
  }

 private:
  const data::Utterance& utterance_;
  const LiveOptions& options_;
  std::string format_;
  bool prints_;
  TranscriptOutput output_;
  StatusLine status_;
  std::string partial_;
};

}  // namespace

void FollowLiveAudio(const recognizer::Model& model, const data::Utterance& utterance, const LiveOptions& options,
                     const OutputOptions& output_options) {
  const recognizer::Stream refuses_before_any_audio(model);
  Listener listener(utterance, options, output_options);
  data::UtteranceReader reader;
  data::UtteranceAudio audio(utterance, reader, options.raw);
  std::vector<recognizer::Stream> streams;
  recognizer::BandCheck band(model);
  const auto next = [&] { return options.by_channel ? audio.Next() : audio.NextMixed(); };
  for (audio::Wave block = next(); block.length() > 0; block = next()) {
    constexpr double kSecondsToJudge = 10;
    band.Check(utterance, audio.seconds() >= kSecondsToJudge ? audio.band() : data::Band{block.sample_rate, INFINITY});
    while (std::ssize(streams) < block.channels())
      streams.emplace_back(model, recognizer::StreamOptions{block.sample_rate, options.alternatives});
    recognizer::Hypothesis newest;
    for (int32_t c = 0; c < block.channels(); ++c) {
      streams[c].Accept(block.samples.Row(c));
      for (const recognizer::Result& sentence : streams[c].TakeSentences())
        listener.Write(sentence, c, audio.seconds());
      recognizer::Hypothesis partial = options.partial ? streams[c].Partial() : recognizer::Hypothesis();
      if (newest.words.empty() || (!partial.words.empty() && partial.words.back().end > newest.words.back().end))
        newest = std::move(partial);
    }
    listener.ShowPartial(std::move(newest));
  }
  for (int32_t c = 0; c < std::ssize(streams); ++c) listener.Write(streams[c].Flush(), c, audio.seconds());
  band.Check(utterance, audio.band());
  listener.Finish(audio.seconds());
}

}  // namespace doppio::nnet3bin
