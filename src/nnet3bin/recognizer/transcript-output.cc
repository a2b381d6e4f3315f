#include "nnet3bin/recognizer/transcript-output.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/folders.h"
#include "recognizer/text/lines.h"
#include "recognizer/text/text-grid.h"

namespace doppio::nnet3bin {
namespace {

// It names the utterance, once.
std::string DescribeFailure(const data::Utterance& utterance, const std::string& cause) {
  const bool is_file = utterance.id == utterance.audio.file;
  const bool named = cause.find(is_file ? utterance.id : "'" + utterance.id + "'") != std::string::npos;
  return named ? cause : fmt::format("'{}': {}", Printable(utterance.id), cause);
}

bool AreInOneFolder(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code error;
  return std::filesystem::is_regular_file(b, error) &&
         std::filesystem::equivalent(a.parent_path() / ".", b.parent_path() / ".", error);
}

const std::string& SourceOf(const data::Utterance& utterance) {
  return utterance.segment ? utterance.audio.key : utterance.id;
}

std::string FileNameOf(const data::Utterance& utterance, const std::string& format) {
  std::string name = utterance.audio.location.empty() && !utterance.audio.file.empty()
                         ? std::filesystem::path(utterance.id).stem().string()
                         : SourceOf(utterance);
  std::replace(name.begin(), name.end(), '/', '_');
  return name + "." + (format == "text" ? "txt" : format == "textgrid" ? "TextGrid" : format);
}

}  // namespace

void Declare(CommandLine& cli, OutputOptions& options) {
  cli.Add(options.folder, "output-dir", "Write a file for each recording into this folder, instead of printing");
  cli.Add(options.confidences, "confidences", "Add each word's confidence to CTM, as a sixth column");
}

TranscriptOutput::TranscriptOutput(OutputOptions options, std::span<const data::Utterance> utterances)
    : options_(std::move(options)),
      by_recording_(!options_.folder.empty() || options_.format == "srt" || options_.format == "vtt" ||
                    options_.format == "textgrid"),
      utterances_(utterances.size()) {
  if (!by_recording_) return;
  std::map<std::string, std::string> owners;
  for (const data::Utterance& utterance : utterances) {
    Recording& recording = recordings_[SourceOf(utterance)];
    if (recording.left++ > 0 && !utterance.segment) Fail("'{}' is given twice", utterance.id);
    if (options_.folder.empty()) continue;
    recording.path = (std::filesystem::absolute(options_.folder) / FileNameOf(utterance, options_.format)).string();
    if (io::PathExists(recording.path) && AreInOneFolder(recording.path, utterance.audio.file)) {
      Fail(
          "{} lies beside its audio, so it may be yours, and is not replaced; remove it, or choose another "
          "--output-dir",
          recording.path);
    }
    const std::string& owner = owners.emplace(recording.path, SourceOf(utterance)).first->second;
    if (owner != SourceOf(utterance))
      Fail("'{}' and '{}' would both be written to {}", owner, SourceOf(utterance), recording.path);
  }
  if (!options_.folder.empty()) io::MakeFolder(options_.folder);
  if (options_.folder.empty() && recordings_.size() > 1)
    Fail("--format={} holds one recording, and there are {}; give --output-dir", options_.format, recordings_.size());
}

std::string TranscriptOutput::Format(std::span<const recognizer::Passage> passages) {
  if (options_.format == "textgrid") return recognizer::ToTextGrid(passages);
  if (options_.format == "ctm") return passages.empty() ? "" : recognizer::ToCtm(passages, options_.confidences);
  std::string text;
  if (options_.format == "srt" || options_.format == "vtt") {
    if (!subtitles_) text = subtitles_.emplace(options_.format == "vtt").Header();
    return text + subtitles_->Cues(passages);
  }
  for (const recognizer::Passage& passage : passages)
    text += options_.format == "json" ? recognizer::ToJson(passage) : recognizer::ToText(passage);
  return text;
}

void TranscriptOutput::WriteText(std::string_view text) {
  output_.Write(text);
  output_.Flush();
}

void TranscriptOutput::WriteNow(const recognizer::Passage& passage) {
  if (options_.format == "textgrid" || !options_.folder.empty())
    return recordings_[passage.source()].passages.push_back(passage);
  WriteText(Format({&passage, 1}));
}

void TranscriptOutput::Write(const data::Utterance& utterance, std::vector<recognizer::Passage> passages) {
  if (!by_recording_) return WriteText(Format(passages));
  std::move(passages.begin(), passages.end(), std::back_inserter(recordings_[SourceOf(utterance)].passages));
  CountOff(utterance);
}

void TranscriptOutput::CountOff(const data::Utterance& utterance) {
  Recording& recording = recordings_[SourceOf(utterance)];
  if (--recording.left > 0 || recording.passages.empty()) return;
  const std::string text = Format(std::exchange(recording.passages, {}));
  recording.path.empty() ? WriteText(text) : io::WriteWholeFile(recording.path, text);
  subtitles_.reset();
}

void TranscriptOutput::Skip(const data::Utterance& utterance, const Error& failure) {
  const std::string text = DescribeFailure(utterance, failure.what());
  if (utterances_ == 1) Fail(failure.kind(), "{}", text);
  Warn("Skipping: {}", text);
  ++failures_;
  if (by_recording_) CountOff(utterance);
}

void TranscriptOutput::Finish(std::string_view verb, size_t unlisted) {
  output_.Commit();
  if (failures_ + unlisted > 0)
    Fail("{} of {} utterances could not be {}", failures_ + unlisted, utterances_ + unlisted, verb);
}

}  // namespace doppio::nnet3bin
