#include "data/corpus-layouts.h"
#include "decoder/word-errors.h"
#include "io/folders.h"
#include "lang/written-text.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"
#include "nnet3bin/recognizer/live-audio.h"
#include "nnet3bin/recognizer/recognizer-input.h"
#include "nnet3bin/recognizer/status-line.h"
#include "recognizer/band-check.h"
#include "recognizer/text/grammar-file.h"
#include "recognizer/utterances.h"

namespace doppio::nnet3bin {
namespace {

// An utterance that cannot be read does not stop the others, but is an Error at the end.
void TranscribeAll(const recognizer::Model& model, const UtteranceList& list, const LiveOptions& options,
                   const OutputOptions& output_options, data::IvectorLookup& ivectors) {
  const std::vector<data::Utterance>& utterances = list.usable;
  TranscriptOutput output(output_options, utterances);
  recognizer::BandCheck band(model);
  StatusLine status;
  decoder::ErrorRate score;
  for (const data::DataFault& fault : list.skipped) score.Add(lang::ComparableWords(fault.words), {});
  const auto report = [&](const data::Utterance& utterance, const recognizer::Outcome& outcome) {
    status.Show("");
    if (utterance.words) {
      score.Add(lang::ComparableWords(utterance.words->ToList()),
                outcome.failure ? std::vector<std::string>() : lang::ComparableWords(outcome.Words()));
    }
    if (outcome.failure) return output.Skip(utterance, *outcome.failure);
    band.Check(utterance, outcome.band);
    if (options.by_channel)
      return output.Write(utterance, recognizer::PassagesByChannel(utterance, outcome.seconds, outcome.channels));
    std::vector<recognizer::Passage> whole;
    whole.push_back(
        recognizer::PassageOf(utterance, outcome.seconds, JoinSentences(outcome.channels[0], options.alternatives)));
    output.Write(utterance, std::move(whole));
  };
  RecognizeAll(
      model, utterances, GatherSpeakerStats(model, utterances), ivectors, report,
      {options.alternatives, options.by_channel, options.raw, [&](double share) { status.ShowProgress(share); }});
  ivectors.Close();
  if (score.words > 0) fmt::print(stderr, "{}\n", Split(score.Report(), '\n')[0]);
  output.Finish("transcribed", list.skipped.size());
}

}  // namespace

void Nnet3Transcribe(CommandLine& cli) {
  cli.Usage(
      "Transcribes audio files, corpora or live audio with a model from Vosk, from Kaldi's online recipes or "
      "from nnet3-fit.\nIf a corpus has transcripts, the word error rate follows on standard error.",
      "nnet3-transcribe vosk-model-small-en-us talk.flac");
  recognizer::ModelOptions model_options;
  data::IvectorOptions tables;
  OutputOptions output{"text"};
  LiveOptions options;
  std::string grammar;
  AddDeviceFlags(cli, "no");
  Declare(cli, tables);
  Declare(cli, output);
  cli.Add(output.format, "format",
          "text: an id and its words on each line; ctm: a word with its times; json: an object per utterance; srt, "
          "vtt: subtitles; textgrid: for Praat")
      .OneOf({"text", "ctm", "json", "srt", "vtt", "textgrid"});
  cli.Add(options.alternatives, "nbest", "List up to this many of the best paths, in text or JSON").Between(0, 1000);
  cli.Add(options.by_channel, "by-channel", "Transcribe each channel apart, and give the sentences in order of time");
  Declare(cli, options.raw);
  AddCommandsFlag(cli);
  cli.Add(
      options.partial, "partial",
      "Follow one input live, and show the words of a sentence before it ends: on standard error, or as JSON objects");
  cli.Add(grammar, "grammar",
          "Listen only for these phrases: a file with one on each line, or a JSON array; [unk] absorbs other speech");
  cli.Add(model_options.graph, "graph", "A folder with HCLG.fst and words.txt, in place of the model's own");
  cli.Add(model_options.beam, "beam",
          "Width of the search; a wider one is slower, and may make fewer errors; 0 for the model's own")
      .AtLeast(0);
  cli.Add(model_options.acoustic_scale, "acoustic-scale",
          "Weight of the audio against the language model; 0 for the model's own")
      .AtLeast(0);
  const std::vector<std::string> arguments =
      cli.ParseBetween(2, CommandLine::kUnlimited, "<model-dir> <audio-file or corpus>...");
  if (options.alternatives > 0 && output.format != "text" && output.format != "json")
    Fail("--nbest needs --format=text or json");

  const std::vector<std::string> phrases =
      grammar.empty() ? std::vector<std::string>() : recognizer::ReadPhrases(grammar);
  recognizer::Model model(arguments[0], model_options);
  if (!grammar.empty()) model = WithContext(Printable(grammar), [&] { return model.WithGrammar(phrases); });
  data::IvectorLookup ivectors(tables);
  if (output.format != "text" || options.by_channel)
    RequireTimes(model, arguments[0], options.by_channel ? "--by-channel" : "--format=" + output.format);
  RequireIvectors(model, arguments[0], tables);
  const UtteranceList list = ListUtterances(model, std::span(arguments).subspan(1));
  const bool one_file = arguments.size() == 2 && !data::IsCorpus(arguments[1]);
  if (options.partial && !one_file) Fail("--partial follows one input, such as - for standard input");
  if (options.partial || (one_file && arguments[1] == "-" && options.raw.sample_rate > 0))
    return FollowLiveAudio(model, list.usable[0], options, output);
  TranscribeAll(model, list, options, output, ivectors);
}

}  // namespace doppio::nnet3bin
