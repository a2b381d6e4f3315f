#include "base/threads.h"
#include "base/unicode.h"
#include "data/corpus-layouts.h"
#include "io/folders.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"
#include "nnet3bin/recognizer/recognizer-input.h"
#include "nnet3bin/recognizer/transcript-output.h"
#include "recognizer/aligner.h"
#include "recognizer/band-check.h"
#include "recognizer/utterances.h"

namespace doppio::nnet3bin {
namespace {

struct AlignOptions {
  float beam = recognizer::Aligner::kBeam;
  bool only_phones = false;
  data::IvectorOptions tables;
  data::RawFormat raw;
};

std::vector<std::string> ReadTranscript(const std::string& path) {
  std::vector<std::string> words;
  ForEachLine(path, [&](std::string_view line) {
    for (const std::string_view word : SplitAtAnySpace(line)) words.emplace_back(word);
  });
  return words;
}

void AlignAll(const recognizer::Model& model, const AlignOptions& options, std::span<const data::Utterance> utterances,
              TranscriptOutput& output) {
  const recognizer::Aligner aligner(model, options.beam);
  data::IvectorLookup ivectors(options.tables);
  recognizer::BandCheck band(model);
  const feat::SpeakerStats speakers = GatherSpeakerStats(model, utterances);
  const Pool<data::UtteranceReader> readers;
  const size_t group_size = size_t{16} * NumThreads();
  for (size_t first = 0; first < utterances.size(); first += group_size) {
    const auto group = utterances.subspan(first, std::min(group_size, utterances.size() - first));
    std::vector<std::variant<recognizer::Alignment, Error>> results(group.size());
    std::vector<std::optional<feat::Ivectors>> found_ivectors;  // In order, which a sorted archive needs.
    for (const data::Utterance& utterance : group) found_ivectors.push_back(ivectors.Find(utterance.id));
    nnet3::ForEachUtterance(std::ssize(group), [&](int64_t i) {
      try {
        if (!group[i].words) Fail("it has no transcript");
        if (!found_ivectors[i]) Fail("it has no i-vector");
        results[i] = aligner.Align(group[i], group[i].words->ToList(),
                                   {*found_ivectors[i], feat::StatsOf(speakers, group[i].speaker), options.raw},
                                   *readers.Take());
      } catch (const Error& error) {
        results[i] = error;
      }
    });
    for (size_t i = 0; i < group.size(); ++i) {
      if (const auto* found = std::get_if<recognizer::Alignment>(&results[i])) {
        band.Check(group[i], found->band);
        output.Write(group[i],
                     {recognizer::PassageOf(group[i], found->seconds,
                                            {{options.only_phones ? found->phones : found->words}}, found->phones)});
      } else {
        output.Skip(group[i], std::get<Error>(results[i]));
      }
    }
  }
  ivectors.Close();
}

}  // namespace

void Nnet3Align(CommandLine& cli) {
  cli.Usage("Finds the times of the words and phones of a transcript, with any model that nnet3-transcribe takes.",
            "nnet3-align --format=textgrid vosk-model-small-en-us talk.wav talk.txt");
  recognizer::ModelOptions model_options;
  OutputOptions options{"ctm"};
  AlignOptions align;
  AddDeviceFlags(cli, "no");
  AddCommandsFlag(cli);
  Declare(cli, align.tables);
  Declare(cli, align.raw);
  Declare(cli, options);
  cli.Add(options.format, "format",
          "json and textgrid have words and phones, ctm one or the other, and srt and vtt are subtitles")
      .OneOf({"ctm", "json", "textgrid", "srt", "vtt"});
  cli.Add(align.only_phones, "phones", "Give phones in CTM, instead of words");
  cli.Add(align.beam, "beam", "Width of the search; a wider one gets past longer faults of the transcript").Positive();
  cli.Add(model_options.graph, "graph", "A folder with HCLG.fst and words.txt, in place of the model's own");
  const std::vector<std::string> arguments =
      cli.ParseBetween(2, 3, "<model-dir> (<audio-file> <transcript-file> | <data-dir>)");
  const bool one_file = arguments.size() == 3;
  if (one_file == data::IsCorpus(arguments[1]))
    Fail("give an audio file with its transcript, or a data directory alone");
  const std::vector<std::string> words = one_file ? ReadTranscript(arguments[2]) : std::vector<std::string>();
  if (one_file && words.empty()) Fail("the transcript {} is empty", arguments[2]);

  const recognizer::Model model(arguments[0], model_options);
  RequireTimes(model, arguments[0], "alignment");
  RequireIvectors(model, arguments[0], align.tables);
  UtteranceList list = ListUtterances(model, {&arguments[1], 1});
  if (one_file) list.usable[0].words = data::Transcript::Of(words);
  align.only_phones &= options.format == "ctm";
  TranscriptOutput output(options, list.usable);
  AlignAll(model, align, list.usable, output);
  output.Finish("aligned", list.skipped.size());
}

}  // namespace doppio::nnet3bin
