#include <cstdio>

#include "decoder/word-errors.h"
#include "io/folders.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"
#include "recognizer/engine.h"
#include "recognizer/formats.h"
#include "recognizer/utterances.h"

namespace doppio::nnet3bin {
namespace {

std::vector<data::Utterance> ListUtterances(const recognizer::Model& model, std::span<const std::string> inputs) {
  std::vector<data::Utterance> utterances;
  for (const std::string& path : inputs) {
    if (!io::IsFolder(path)) {
      recognizer::CheckTakesAudio(model, path);
      utterances.push_back(data::UtteranceOfFile(path));
      continue;
    }
    data::DataDir dir = data::ReadDataDir(path);
    if (model.sample_rate() == 0 && !dir.has_features) {
      Fail("the model was trained on features of an unknown kind, so it needs {}/feats.scp", path);
    }
    for (const data::DataFault& fault : dir.faults)
      Warn("Skipping '{}' ({}): {}", Printable(fault.key), fault.location, fault.cause);
    std::move(dir.utterances.begin(), dir.utterances.end(), std::back_inserter(utterances));
  }
  return utterances;
}

// It names the utterance, once.
std::string DescribeFailure(const data::Utterance& utterance, const std::string& cause) {
  const bool is_file = utterance.id == utterance.audio.file;
  const bool named = cause.find(is_file ? utterance.id : "'" + utterance.id + "'") != std::string::npos;
  return named ? cause : fmt::format("'{}': {}", Printable(utterance.id), cause);
}

// An utterance that cannot be read does not stop the others, but is an Error at the end.
void PrintResults(const recognizer::Model& model, std::span<const data::Utterance> utterances,
                  const std::string& format, data::IvectorLookup& ivectors) {
  const auto write = format == "text"  ? recognizer::ToTextLine
                     : format == "ctm" ? recognizer::ToCtm
                                       : recognizer::ToJson;
  Output output("-");
  decoder::ErrorRate score;
  int64_t failures = 0;
  const feat::SpeakerStats speakers = recognizer::GatherSpeakerStats(model, utterances);
  recognizer::RecognizeAll(model, utterances, speakers, ivectors,
                           [&](const data::Utterance& utterance, const recognizer::Outcome& outcome) {
                             if (outcome.failure) {
                               const std::string text = DescribeFailure(utterance, outcome.failure->what());
                               if (utterances.size() == 1) Fail("{}", text);
                               Warn("Skipping: {}", text);
                               ++failures;
                               return;
                             }
                             if (utterance.words) score.Add(*utterance.words, outcome.Words());
                             output.Write(write(utterance, outcome.result));
                             output.Flush();
                           });
  ivectors.Close();
  output.Commit();
  if (score.words > 0) fmt::print(stderr, "{}\n", Split(score.Report(), '\n')[0]);
  if (failures > 0) Fail("{} of {} utterances could not be transcribed", failures, utterances.size());
}

}  // namespace

void Nnet3Transcribe(CommandLine& cli) {
  cli.Usage(
      "Transcribes audio files, at any sample rate, or data directories, with a model from nnet3-fit. If a directory "
      "has transcripts,\nthe word error rate follows on standard error.",
      "nnet3-transcribe exp/model a.wav b.flac");
  recognizer::ModelOptions options{.beam = recognizer::ModelSettings::kBeam};
  data::IvectorOptions tables;
  std::string format = "text";
  AddDeviceFlags(cli, "no");
  Declare(cli, tables);
  cli.Add(format, "format",
          "text: an id and its words on each line; ctm: a word with its times; json: an object per utterance")
      .OneOf({"text", "ctm", "json"});
  cli.Add(options.beam, "beam", "Width of the search; a wider one is slower, and may make fewer errors").Positive();
  cli.Add(options.acoustic_scale, "acoustic-scale",
          "Weight of the audio against the language model; 0 for the model's own")
      .AtLeast(0);
  const std::vector<std::string> arguments =
      cli.ParseBetween(2, CommandLine::kUnlimited, "<model-dir> <audio-file or data-dir>...");

  const recognizer::Model model(arguments[0], options);
  data::IvectorLookup ivectors(tables);
  if (format != "text" && !model.knows_times()) {
    Fail("--format={} needs word times, but the phones of {} are not marked with their places in words", format,
         arguments[0]);
  }
  if (const nnet3::Node* node = model.engine().model.nnet.FindNode("ivector");
      node != nullptr && tables.ivectors.empty() && tables.online_ivectors.empty()) {
    Fail("{} needs i-vectors of dimension {}, which Doppio does not extract; give --ivectors or --online-ivectors",
         arguments[0], node->dim);
  }
  PrintResults(model, ListUtterances(model, std::span(arguments).subspan(1)), format, ivectors);
}

}  // namespace doppio::nnet3bin
