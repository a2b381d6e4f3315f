#include "fit/transcribe.h"

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/threads.h"
#include "base/utf8.h"
#include "cudamatrix/device.h"
#include "decoder/word-errors.h"
#include "feat/cmvn.h"
#include "io/file.h"
#include "io/folders.h"

namespace doppio {
namespace {

std::string JsonString(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (static_cast<unsigned char>(text[0]) < ' ') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(text[0]));
    } else {
      if (text[0] == '"' || text[0] == '\\') quoted += '\\';
      quoted += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return quoted + '"';
}

std::string AsOneField(std::string name) {
  std::replace_if(name.begin(), name.end(), IsSpace, '_');
  return name;
}

class Transcriber {
 public:
  Transcriber(const TranscribeOptions& options, const std::string& path)
      : options_(options),
        folder_(ReadModelFolder(path)),
        front_end_(folder_.settings.features),
        recognizer_(folder_, options.beam),
        ivectors_(options.ivectors),
        readers_(NumThreads()),
        workers_(NumThreads()) {
    if (options.acoustic_scale > 0) folder_.settings.acoustic_scale = options.acoustic_scale;
    if (options.format != "text" && !recognizer_.knows_times()) {
      Fail("--format={} needs word times, but the phones of {} are not marked with their places in words",
           options.format, path);
    }
    const bool given = !options.ivectors.ivectors.empty() || !options.ivectors.online_ivectors.empty();
    if (const Node* node = folder_.model.nnet.FindNode("ivector"); node != nullptr && !given) {
      Fail("{} needs i-vectors of dimension {}, which Doppio does not extract; give --ivectors or --online-ivectors",
           path, node->dim);
    }
  }

  void AddFile(const std::string& path) {
    if (!front_end_.takes_audio()) {
      Fail(
          "the model was trained on features of an unknown kind, so it cannot take the audio {}; give a data "
          "directory with feats.scp",
          path);
    }
    utterances_.push_back(UtteranceOfFile(path));
  }

  void AddDataDir(const std::string& path) {
    DataDir dir = ReadDataDir(path);
    if (!front_end_.takes_audio() && !dir.has_features) {
      Fail("the model was trained on features of an unknown kind, so it needs {}/feats.scp", path);
    }
    for (const DataFault& fault : dir.faults) {
      Warn("Skipping '{}' ({}): {}", Printable(fault.key), fault.location, fault.cause);
    }
    std::move(dir.utterances.begin(), dir.utterances.end(), std::back_inserter(utterances_));
  }

  void Run() {
    if (folder_.settings.features.cmvn == "speaker") GatherSpeakerStats();
    Output output("-");
    const size_t group_size = 16 * workers_.size();
    for (size_t first = 0; first < utterances_.size(); first += group_size) {
      const auto group = std::span(utterances_).subspan(first, std::min(group_size, utterances_.size() - first));
      std::vector<Job> jobs;
      for (const Utterance& utterance : group) jobs.push_back({&utterance, ivectors_.Find(utterance.id)});
      std::atomic<size_t> next = 0;
      ParallelFor(std::ssize(jobs), InferenceGrain(std::ssize(jobs)), [&](int worker, int64_t, int64_t) {
        for (size_t i = next++; i < jobs.size(); i = next++) Work(worker, jobs[i]);
      });
      for (const Job& job : jobs) Report(job, output);
      output.Flush();
    }
    ivectors_.Close();
    output.Commit();
    if (score_.words > 0) std::fputs((std::string(Split(score_.Report(), '\n')[0]) + "\n").c_str(), stderr);
    if (failures_ > 0) Fail("{} of {} utterances could not be transcribed", failures_, utterances_.size());
  }

 private:
  struct Job {
    const Utterance* utterance;
    std::optional<Ivectors> ivectors;
    std::vector<RecognizedWord> words;
    std::string failure;
  };

  // Only for speakers with several utterances, since the others are normalized by their own frames anyway.
  void GatherSpeakerStats() {
    std::map<std::string, std::vector<const Utterance*>> by_speaker;
    for (const Utterance& utterance : utterances_) {
      if (utterance.speaker != utterance.id) by_speaker[utterance.speaker].push_back(&utterance);
    }
    std::vector<std::pair<const std::vector<const Utterance*>*, DoubleMatrix*>> tasks;
    for (const auto& [speaker, list] : by_speaker) {
      if (list.size() > 1) tasks.emplace_back(&list, &speakers_[speaker]);
    }
    ParallelForEach(std::ssize(tasks), [&](int64_t i) {
      UtteranceReader reader;
      for (const Utterance* utterance : *tasks[i].first) {
        try {
          AccumulateCmvnStats(front_end_.RawFeatures(*utterance, reader), {}, *tasks[i].second);
        } catch (const Error&) {  // It is reported when its turn comes.
        }
      }
    });
  }

  void Work(int worker, Job& job) {
    try {
      if (!job.ivectors) Fail("it has no i-vector");
      Matrix features = front_end_.RawFeatures(*job.utterance, readers_[worker]);
      front_end_.Normalize(speakers_, job.utterance->speaker, features);
      if (!workers_[worker]) workers_[worker] = std::make_unique<Recognizer::Worker>(recognizer_);
      job.words = workers_[worker]->Recognize(features, *job.ivectors);
    } catch (const Error& error) {
      job.failure = error.what();
    }
  }

  void Report(const Job& job, Output& output) {
    const Utterance& utterance = *job.utterance;
    const std::vector<std::string> words = WordsOf(job.words);
    if (!job.failure.empty()) {
      const bool is_file = utterance.id == utterance.audio.file;
      const bool named = job.failure.find(is_file ? utterance.id : "'" + utterance.id + "'") != std::string::npos;
      const std::string text = named ? job.failure : fmt::format("'{}': {}", Printable(utterance.id), job.failure);
      if (utterances_.size() == 1) Fail("{}", text);
      Warn("Skipping: {}", text);
      ++failures_;
      return;
    }
    if (utterance.words) score_.Add(*utterance.words, words);
    if (options_.format == "text") {
      output.Write(fmt::format("{}{}{}\n", AsOneField(utterance.id), words.empty() ? "" : " ", Join(words, " ")));
    } else {
      output.Write(options_.format == "ctm" ? Ctm(job) : Json(job));
    }
  }

  // Times are the recording's.
  double TimeOf(const Job& job, int32_t frame) const {
    return (job.utterance->segment ? job.utterance->segment->begin : 0) + front_end_.SecondsOf(frame);
  }

  std::string Ctm(const Job& job) const {
    const std::string name = AsOneField(job.utterance->segment ? job.utterance->audio.key : job.utterance->id);
    const int32_t channel = job.utterance->segment ? std::max(job.utterance->segment->channel, 0) + 1 : 1;
    std::string lines;
    for (const RecognizedWord& word : job.words) {
      lines += fmt::format("{} {} {:.2f} {:.2f} {}\n", name, channel, TimeOf(job, word.begin),
                           front_end_.SecondsOf(word.end - word.begin), word.word);
    }
    return lines;
  }

  std::string Json(const Job& job) const {
    std::vector<std::string> words;
    for (const RecognizedWord& word : job.words) {
      words.push_back(fmt::format(R"({{"word": {}, "start": {:.2f}, "end": {:.2f}}})", JsonString(word.word),
                                  TimeOf(job, word.begin), TimeOf(job, word.end)));
    }
    const Utterance& utterance = *job.utterance;
    return fmt::format("{{\"id\": {}, {}\"text\": {}, \"words\": [{}]}}\n", JsonString(utterance.id),
                       utterance.segment ? fmt::format("\"recording\": {}, ", JsonString(utterance.audio.key)) : "",
                       JsonString(Join(WordsOf(job.words), " ")), Join(words, ", "));
  }

  const TranscribeOptions& options_;
  ModelFolder folder_;
  FrontEnd front_end_;
  Recognizer recognizer_;
  IvectorLookup ivectors_;
  std::vector<UtteranceReader> readers_;
  std::vector<std::unique_ptr<Recognizer::Worker>> workers_;
  std::vector<Utterance> utterances_;
  SpeakerStats speakers_;
  ErrorRate score_;
  int64_t failures_ = 0;
};

}  // namespace

void TranscribeOptions::Declare(Flags& flags) {
  AddDeviceFlags(flags, "no");
  flags.Add(ivectors);
  flags
      .Add(format, "format",
           "text: an id and its words on each line; ctm: a word with its times; json: an object per utterance")
      .OneOf({"text", "ctm", "json"});
  flags.Add(beam, "beam", "Width of the search; a wider one is slower, and may make fewer errors").Positive();
  flags.Add(acoustic_scale, "acoustic-scale", "Weight of the audio against the language model; 0 for the model's own")
      .AtLeast(0);
}

void Transcribe(const TranscribeOptions& options, const std::string& model_folder,
                std::span<const std::string> inputs) {
  Transcriber transcriber(options, model_folder);
  for (const std::string& input : inputs) {
    if (IsFolder(input)) {
      transcriber.AddDataDir(input);
    } else {
      transcriber.AddFile(input);
    }
  }
  transcriber.Run();
}

}  // namespace doppio
