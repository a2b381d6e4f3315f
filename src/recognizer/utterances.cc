#include "recognizer/utterances.h"

#include <algorithm>
#include <map>

#include "base/threads.h"
#include "feat/cmvn.h"
#include "recognizer/engine.h"

namespace doppio::recognizer {

void CheckTakesAudio(const Model& model, const std::string& audio) {
  if (model.sample_rate() > 0) return;
  Fail(ErrorKind::kUnsupported,
       "the model was trained on features of an unknown kind, so it cannot take the audio {}; give a data directory "
       "with feats.scp",
       audio);
}

Result Recognize(const Model& model, const data::Utterance& utterance, StreamOptions options,
                 data::UtteranceReader& reader) {
  std::optional<Stream> stream;
  if (data::UsesAudio(utterance, model.engine().front_end)) {
    audio::Wave wave = reader.ReadAudio(utterance);
    audio::WarnIfCutShort(utterance.id, utterance.audio.file, wave);
    audio::Downmix(wave);
    options.sample_rate = wave.sample_rate;
    stream.emplace(model, std::move(options)).Accept(wave.samples.values());
  } else {
    stream.emplace(model, std::move(options)).AcceptFeatures(data::UtteranceReader::ReadStored(utterance));
  }
  return stream->Flush();
}

// Only for speakers with several utterances, since the others are normalized by their own frames anyway.
feat::SpeakerStats GatherSpeakerStats(const Model& model, std::span<const data::Utterance> utterances) {
  const Engine& engine = model.engine();
  if (engine.settings.features.cmvn != "speaker") return {};
  const ContextScope scope(engine.context);
  std::map<std::string, std::vector<const data::Utterance*>> by_speaker;
  for (const data::Utterance& utterance : utterances) {
    if (utterance.speaker != utterance.id) by_speaker[utterance.speaker].push_back(&utterance);
  }
  feat::SpeakerStats speakers;
  std::vector<std::pair<const std::vector<const data::Utterance*>*, DoubleMatrix*>> tasks;
  for (const auto& [speaker, list] : by_speaker) {
    if (list.size() > 1) tasks.emplace_back(&list, &speakers[speaker]);
  }
  ParallelForEach(std::ssize(tasks), [&](int64_t i) {
    data::UtteranceReader reader;
    for (const data::Utterance* utterance : *tasks[i].first) {
      try {
        feat::AccumulateCmvnStats(reader.ReadFeatures(*utterance, engine.front_end), {}, *tasks[i].second);
      } catch (const Error&) {  // It is reported when its turn comes.
      }
    }
  });
  return speakers;
}

std::vector<std::string> Outcome::Words() const {
  std::vector<std::string> words;
  words.reserve(result.words.size());
  for (const Word& word : result.words) words.push_back(word.text);
  return words;
}

void RecognizeAll(const Model& model, std::span<const data::Utterance> utterances, const feat::SpeakerStats& speakers,
                  data::IvectorLookup& ivectors, FunctionRef<void(const data::Utterance&, const Outcome&)> report) {
  const ContextScope scope(model.engine().context);
  const Pool<data::UtteranceReader> readers;
  const size_t group_size = size_t{16} * NumThreads();
  for (size_t first = 0; first < utterances.size(); first += group_size) {
    const auto group = utterances.subspan(first, std::min(group_size, utterances.size() - first));
    std::vector<std::optional<feat::Ivectors>> found;  // In order, which a sorted archive needs.
    for (const data::Utterance& utterance : group) found.push_back(ivectors.Find(utterance.id));
    std::vector<Outcome> outcomes(group.size());
    nnet3::ForEachUtterance(std::ssize(group), [&](int64_t i) {
      try {
        if (!found[i]) Fail("it has no i-vector");
        StreamOptions options{.ivectors = std::move(*found[i]),
                              .speaker_stats = feat::StatsOf(speakers, group[i].speaker)};
        outcomes[i].result = Recognize(model, group[i], std::move(options), *readers.Take());
      } catch (const Error& error) {
        outcomes[i].failure = error;
      }
    });
    for (size_t i = 0; i < group.size(); ++i) report(group[i], outcomes[i]);
  }
}

}  // namespace doppio::recognizer
