#include "feat/noise/add-noise.h"

#include <optional>

#include "base/log.h"
#include "base/threads.h"
#include "io/tally.h"

namespace doppio {
namespace {

constexpr size_t kUtterancesPerThread = 4;

struct Job {
  TableEntry<Wave> entry;
  std::vector<AddedNoise> added;
  bool scaled_down = false;
};

std::vector<Job> ReadJobs(TableReader<Wave>& reader, size_t count) {
  std::vector<Job> jobs;
  for (TableEntry<Wave> entry; jobs.size() < count && reader.Next(entry); entry = {}) {
    WarnIfCutShort(entry.key, reader.origin(), entry.value);
    jobs.push_back({std::move(entry)});
  }
  return jobs;
}

std::vector<std::string> Describe(const std::vector<AddedNoise>& added) {
  std::vector<std::string> words;
  for (const AddedNoise& noise : added) {
    words.insert(words.end(), {noise.key, std::to_string(noise.offset), fmt::format("{:.7g}", noise.gain),
                               fmt::format("{:.4f}", noise.snr)});
  }
  return words;
}

}  // namespace

void AddNoiseOptions::Declare(Flags& flags) {
  flags.Add(bank);
  flags.Add(mix);
  flags.Add(num_threads, "num-threads", "Threads that read and mix noise; the output does not depend on it")
      .Between(1, 1024);
  flags.Add(srand, "srand", "Random seed");
  flags.Add(epoch, "epoch", "Another value gives every utterance other noise");
  flags.Add(write_mix_info, "write-mix-info",
            "Wspecifier for the key, offset, gain and SNR of each noise that is added");
}

void AddNoiseToTable(const AddNoiseOptions& options, const std::string& noise, const std::string& wav_rspecifier,
                     const std::string& wspecifier) {
  SetNumThreads(options.num_threads);
  TableWriter<Wave> writer(wspecifier);
  std::optional<TableWriter<std::vector<std::string>>> info;
  if (!options.write_mix_info.empty()) info.emplace(options.write_mix_info);
  NoiseBank bank(options.bank, noise, NoiseMixer::StreamFor(options.srand, options.epoch, ""));
  NoiseMixer mixer(options.mix, bank);
  TableReader<Wave> reader(wav_rspecifier);
  size_t batch_size = options.num_threads > 1 ? kUtterancesPerThread * options.num_threads : 1;
  if (bank.uses_pool()) batch_size = NoiseBank::kUtterancesPerRotation;

  Tally tally(wav_rspecifier);
  int64_t noised = 0;
  int64_t scaled_down = 0;
  for (std::vector<Job> jobs; !(jobs = ReadJobs(reader, batch_size)).empty(); jobs.clear()) {
    bank.RotatePool(jobs[0].entry.value.sample_rate);
    ParallelForEach(std::ssize(jobs), [&](int64_t i) {
      Job& job = jobs[i];
      job.added = mixer.Mix(NoiseMixer::StreamFor(options.srand, options.epoch, job.entry.key), job.entry.value);
      job.scaled_down = FitToSixteenBits(job.entry.value) < 1;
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

}  // namespace doppio
