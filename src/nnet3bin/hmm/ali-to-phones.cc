#include <cmath>

#include "hmm/alignment.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {
namespace {

std::string FormatCtm(std::string_view key, std::span<const hmm::PhoneSegment> segments, double frame_shift) {
  const bool coarse = frame_shift > 0.01 && std::abs(std::remainder(frame_shift, 0.01)) < 1e-9;
  const int decimals = coarse ? 2 : 3;  // As Kaldi prints them.
  std::string text;
  int32_t start = 0;
  for (const auto& [phone, frames] : segments) {
    text += fmt::format("{} 1 {:.{}f} {:.{}f} {}\n", key, start * frame_shift, decimals, frames * frame_shift, decimals,
                        phone);
    start += frames;
  }
  return text;
}

std::vector<std::pair<int32_t, int32_t>> WithLengths(std::span<const hmm::PhoneSegment> segments) {
  std::vector<std::pair<int32_t, int32_t>> pairs;
  for (const auto& [phone, frames] : segments) pairs.emplace_back(phone, frames);
  return pairs;
}

std::vector<int32_t> Phones(std::span<const hmm::PhoneSegment> segments, bool per_frame) {
  std::vector<int32_t> phones;
  for (const auto& [phone, frames] : segments) phones.insert(phones.end(), per_frame ? frames : 1, phone);
  return phones;
}

}  // namespace

void AliToPhones(CommandLine& cli) {
  cli.Usage("Turns alignments into sequences of phone ids.", "ali-to-phones final.mdl ark:ali.ark ark,t:-");
  bool per_frame = false;
  bool write_lengths = false;
  bool ctm_output = false;
  double frame_shift = 0.01;
  cli.Add(per_frame, "per-frame", "Write one phone for each frame");
  cli.Add(write_lengths, "write-lengths", "Write pairs of a phone and its number of frames");
  cli.Add(ctm_output, "ctm-output", "Write a CTM file, with times, in place of a table");
  cli.Add(frame_shift, "frame-shift", "Seconds between frames, for --ctm-output").Positive();
  const auto [model_name, input, output] = cli.Parse("model-in", "alignments-rspecifier", "phones-wspecifier|ctm-out");
  if (per_frame && write_lengths) Fail("--per-frame and --write-lengths cannot be used together");

  const hmm::TransitionModel model = hmm::ReadTransitionModel(model_name);
  Tally tally(input);
  const auto convert = [&, rspecifier = input](auto& writer, auto write) {
    for (const auto& entry : io::TableReader<std::vector<int32_t>>(rspecifier)) {
      write(entry.key, WithContext(rspecifier + ": utterance", entry.key,
                                   [&] { return hmm::SplitIntoPhones(entry.value, model); }));
      tally.Done();
    }
    tally.Finish();
    writer.Commit();
  };
  if (ctm_output) {
    Output ctm(output);
    convert(ctm, [&](const auto& key, const auto& segments) { ctm.Write(FormatCtm(key, segments, frame_shift)); });
  } else if (write_lengths) {
    io::TableWriter<std::vector<std::pair<int32_t, int32_t>>> writer(output);
    convert(writer, [&](const auto& key, const auto& segments) { writer.Write(key, WithLengths(segments)); });
  } else {
    io::TableWriter<std::vector<int32_t>> writer(output);
    convert(writer, [&](const auto& key, const auto& segments) { writer.Write(key, Phones(segments, per_frame)); });
  }
}

}  // namespace doppio::nnet3bin
