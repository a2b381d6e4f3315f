#include "base/command-line.h"
#include "fit/transcribe.h"

namespace doppio {

void Nnet3Transcribe(CommandLine& cli) {
  cli.Usage(
      "Transcribes audio files, at any sample rate, or data directories, with a model from nnet3-fit. If a directory "
      "has transcripts,\nthe word error rate follows on standard error.",
      "nnet3-transcribe exp/model a.wav b.flac");
  TranscribeOptions options;
  cli.Add(options);
  const std::vector<std::string> arguments =
      cli.ParseBetween(2, CommandLine::kUnlimited, "<model-dir> <audio-file or data-dir>...");
  Transcribe(options, arguments[0], std::span(arguments).subspan(1));
}

}  // namespace doppio
