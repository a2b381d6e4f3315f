// Where the results of nnet3-transcribe and nnet3-align go.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/data-dir.h"
#include "nnet3bin/common/tool.h"
#include "recognizer/text/passage.h"
#include "recognizer/text/subtitles.h"

namespace doppio::nnet3bin {

struct OutputOptions {
  std::string format;
  std::string folder;
  bool confidences = false;
};

// --output-dir and --confidences
void Declare(CommandLine& cli, OutputOptions& options);

// Standard output, or a file for each recording.
class TranscriptOutput {
 public:
  // Fails at once if the recordings would not each get a file of their own, where they need one.
  TranscriptOutput(OutputOptions options, std::span<const data::Utterance> utterances);

  // Once for each utterance, with its passages or with its failure. A failure is an Error at once if there is no other.
  void Write(const data::Utterance& utterance, std::vector<recognizer::Passage> passages);
  void Skip(const data::Utterance& utterance, const Error& failure);

  // For a sentence of a live stream, before its Write.
  void WriteNow(const recognizer::Passage& passage);
  void WriteText(std::string_view text);

  // It is an Error if any utterance was skipped, here or before it could be listed.
  void Finish(std::string_view verb, size_t unlisted = 0);

 private:
  struct Recording {
    std::string path;
    int64_t left = 0;  // Of its utterances.
    std::vector<recognizer::Passage> passages;
  };

  std::string Format(std::span<const recognizer::Passage> passages);
  void CountOff(const data::Utterance& utterance);

  OutputOptions options_;
  bool by_recording_;
  std::map<std::string, Recording> recordings_;
  std::optional<recognizer::Subtitles> subtitles_;  // Once a file of them has begun.
  Output output_{"-"};
  size_t utterances_;
  size_t failures_ = 0;
};

}  // namespace doppio::nnet3bin
