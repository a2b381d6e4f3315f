// Plays audio files to many streams in real time, on one thread, and reports whether they keep up.
//
//   time-streams <model> <streams> <seconds> <mono audio file>...

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "audio/wave.h"
#include "io/file.h"
#include "recognizer/stream.h"

namespace doppio {
namespace {

using Clock = std::chrono::steady_clock;

double HeapBytes() { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); }

// Each stream gets files of its own, with a pause after each. They start at different times.
std::vector<Vector> MakeCalls(int32_t rate, size_t streams, double seconds, std::span<char*> files) {
  std::vector<Vector> calls(streams);
  size_t next = 0;
  for (size_t i = 0; i < streams; ++i) {
    calls[i].resize(i * rate / streams);
    while (static_cast<double>(calls[i].size()) < seconds * rate) {
      ByteReader bytes = OpenInput(files[next++ % files.size()]);
      const audio::Wave wave = audio::ReadWave(bytes);
      calls[i].insert(calls[i].end(), wave.samples.values().begin(), wave.samples.values().end());
      calls[i].resize(calls[i].size() + rate);
    }
  }
  return calls;
}

void Run(const std::string& folder, size_t count, double seconds, std::span<char*> files) {
  constexpr auto kPacket = std::chrono::milliseconds(20);
  const recognizer::Model model(folder, {}, {.threads = 1});
  const int32_t rate = model.sample_rate();
  const std::vector<Vector> calls = MakeCalls(rate, count, seconds, files);
  std::vector<recognizer::Stream> streams;
  std::vector<recognizer::Stream*> batch;
  streams.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    batch.push_back(&streams.emplace_back(model));
    streams.back().Accept(
        std::span(calls[i]).first(i * rate / 4 / count));  // So that their chunks do not all end at once.
  }

  std::vector<double> delays;
  double worst_lag = 0;
  const Clock::time_point start = Clock::now();
  const std::clock_t work_start = std::clock();
  const auto now = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  for (size_t played = 0; now() < seconds - 1;) {
    const Clock::time_point tick = Clock::now();
    const auto due = static_cast<size_t>(now() * rate);
    for (size_t i = 0; i < count; ++i)
      streams[i].Queue(std::span(calls[i]).subspan(played + i * rate / 4 / count, due - played));
    recognizer::Stream::Advance(batch);
    played = due;
    worst_lag = std::max(worst_lag, now() - static_cast<double>(played) / rate);
    for (size_t i = 0; i < count; ++i) {
      const double head_start = 0.25 * static_cast<double>(i) / static_cast<double>(count);
      for (const recognizer::Result& sentence : streams[i].TakeSentences())
        delays.push_back(now() + head_start - sentence.words.back().end);
    }
    std::this_thread::sleep_until(tick + kPacket);
  }
  const double load = static_cast<double>(std::clock() - work_start) / CLOCKS_PER_SEC / now();
  const double with_streams = HeapBytes();
  streams.clear();
  if (delays.empty()) Fail("no sentence ended");
  std::sort(delays.begin(), delays.end());
  fmt::print("  {} streams for {:g} s: the core is {:.0f}% busy, and at worst {:.2f} s behind\n", count, seconds,
             100 * load, worst_lag);
  fmt::print("  from the end of speech to the result, over {} sentences: median {:.2f} s, 99th percentile {:.2f} s\n",
             delays.size(), delays[delays.size() / 2], delays[delays.size() * 99 / 100]);
  fmt::print("  a stream adds {:.1f} MB\n", (with_streams - HeapBytes()) / 1e6 / static_cast<double>(count));
}

}  // namespace
}  // namespace doppio

int main(int argc, char** argv) {
  try {
    if (argc < 5) doppio::Fail("usage: time-streams <model> <streams> <seconds> <mono audio file>...");
    doppio::Run(argv[1], std::stoul(argv[2]), std::stod(argv[3]), std::span(argv + 4, argv + argc));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
