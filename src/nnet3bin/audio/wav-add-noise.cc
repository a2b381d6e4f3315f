#include <malloc.h>

#include <cstdint>
#include <optional>
#include <string>

#include "audio/noise/noise-bank.h"
#include "audio/noise/noise-mixer.h"
#include "base/threads.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {
namespace {

struct AddNoiseOptions {
  audio::NoiseBankOptions bank;
  audio::NoiseMixOptions mix;
  int32_t num_threads = 1;
  int32_t srand = 0;
  int32_t epoch = 0;
  std::string write_mix_info;
};

constexpr size_t kUtterancesPerThread = 4;

struct Job {
  io::TableEntry<audio::Wave> entry;
  std::vector<audio::AddedNoise> added;
  bool scaled_down = false;
};

std::vector<Job> ReadJobs(io::TableReader<audio::Wave>& reader, size_t count) {
  std::vector<Job> jobs;
  for (io::TableEntry<audio::Wave> entry; jobs.size() < count && reader.Next(entry); entry = {}) {
    WithContext(reader.origin() + ": key", entry.key, [&] { audio::CheckIsWhole(entry.value); });
    jobs.push_back({std::move(entry)});
  }
  return jobs;
}

std::vector<std::string> Describe(const std::vector<audio::AddedNoise>& added) {
  std::vector<std::string> words;
  for (const audio::AddedNoise& noise : added) {
    words.insert(words.end(), {noise.key, std::to_string(noise.offset), fmt::format("{:.7g}", noise.gain),
                               fmt::format("{:.4f}", noise.snr)});
  }
  return words;
}

void AddNoiseToTable(const AddNoiseOptions& options, const std::string& noise, const std::string& wav_rspecifier,
                     const std::string& wspecifier) {
  io::TableWriter<audio::Wave> writer(wspecifier);
  std::optional<io::TableWriter<std::vector<std::string>>> info;
  if (!options.write_mix_info.empty()) info.emplace(options.write_mix_info);
  audio::NoiseBank bank(options.bank, noise, audio::NoiseMixer::StreamFor(options.srand, options.epoch, ""));
  audio::NoiseMixer mixer(options.mix, bank);
  io::TableReader<audio::Wave> reader(wav_rspecifier);
  size_t batch_size = options.num_threads > 1 ? kUtterancesPerThread * options.num_threads : 1;
  if (bank.uses_pool()) batch_size = audio::NoiseBank::kUtterancesPerRotation;

  Tally tally(wav_rspecifier);
  int64_t noised = 0;
  int64_t scaled_down = 0;
  for (std::vector<Job> jobs; !(jobs = ReadJobs(reader, batch_size)).empty(); jobs.clear()) {
    bank.RotatePool(jobs[0].entry.value.sample_rate);
    ParallelForEach(std::ssize(jobs), [&](int64_t i) {
      Job& job = jobs[i];
      job.added = mixer.Mix(audio::NoiseMixer::StreamFor(options.srand, options.epoch, job.entry.key), job.entry.value);
      job.scaled_down = audio::FitToSixteenBits(job.entry.value) < 1;
    });
    for (const Job& job : jobs) {
      writer.Write(job.entry.key, job.entry.value);
      if (info) info->Write(job.entry.key, Describe(job.added));
      noised += job.added.empty() ? 0 : 1;
      scaled_down += job.scaled_down ? 1 : 0;
      tally.Done();
    }
  }
  tally.RequireSome();
  if (const int64_t silent = mixer.silent_noises(); silent > 0) {
    if (noised == 0) Fail("{}: every excerpt that was drawn from this noise is silent", noise);
    Warn("{} noises were left out, since every excerpt that was drawn for them is silent", silent);
  }
  writer.Commit();
  if (info) info->Commit();
  bank.LogCounters();
  Log("Added noise to {} of {} utterances; {} were scaled down to fit 16 bits.", noised, tally.done(), scaled_down);
}

}  // namespace

void WavAddNoise(CommandLine& cli) {
  cli.Usage(
      "Adds random excerpts of background noise to audio. The noise is a table of audio, or a pack from "
      "wav-pack-noise.",
      "wav-add-noise --min-snr=5 --max-snr=20 scp:noise.scp scp:wav.scp ark:- | compute-fbank-feats ark:- "
      "ark:feats.ark");
  AddNoiseOptions options;
  cli.Add(options.bank.cache_mb, "cache-mb", "Memory for decoded noise, in megabytes; an hour at 16 kHz takes 115")
      .Between(0, 1e9);
  cli.Add(options.bank.access, "access",
          "auto: cache what fits and read excerpts of the rest; pool: draw only from a rolling pool of large blocks, "
          "for a hard disk")
      .OneOf({"auto", "pool"});
  cli.Add(options.bank.noise_channel, "noise-channel", "Channel of the noise to use, from 0; -1 takes the mean of all")
      .AtLeast(-1);
  cli.Add(options.mix.min_snr, "min-snr", "Lowest signal-to-noise ratio, in dB").Between(-200, 200);
  cli.Add(options.mix.max_snr, "max-snr", "Highest one; the ratio is drawn uniformly between the two")
      .Between(-200, 200);
  cli.Add(options.mix.probability, "probability", "Share of the utterances that get noise").Between(0, 1);
  cli.Add(options.mix.num_noises, "num-noises", "Noises to add, each at its own ratio to the clean speech")
      .Between(1, 1000);
  cli.Add(options.mix.rms, "rms",
          "What the ratio refers to: the excerpt that is added, or its whole file as in wav-reverberate")
      .OneOf({"excerpt", "file"});
  cli.Add(options.mix.short_noise, "short-noise",
          "What follows a noise that ends too soon: its own start, or other files")
      .OneOf({"wrap", "concat"});
  cli.Add(options.mix.normalize_output, "normalize-output", "Scale the mix to the power of the clean speech");
  cli.Add(options.num_threads, "num-threads", "Threads that read and mix noise; the output does not depend on it")
      .Between(1, 1024);
  cli.Add(options.srand, "srand", "Random seed");
  cli.Add(options.epoch, "epoch", "Another value gives every utterance other noise");
  cli.Add(options.write_mix_info, "write-mix-info",
          "Wspecifier for the key, offset, gain and SNR of each noise that is added");
  const auto [noise, input, output] = cli.Parse("noise-rspecifier-or-pack", "wav-rspecifier", "wav-wspecifier");
#ifdef M_TRIM_THRESHOLD
  // Otherwise glibc hands each utterance's buffers back to the system, and a third of the time goes on page faults.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif

  cli.context().threads = options.num_threads;
  AddNoiseToTable(options, noise, input, output);
}

}  // namespace doppio::nnet3bin
