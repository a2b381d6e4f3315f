// Two models in one process, each in a context of its own.

#include <mutex>
#include <set>
#include <thread>

#include "recognizer/utterances.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

// A model, and all that reaches its sink.
class Listener {
 public:
  Listener(const Workspace& work, Precision precision, int threads)
      : data_(data::ReadDataDir(work.Path("test"))),
        model_(work.Path("model"), {},
               {.precision = precision,
                .threads = threads,
                .log =
                    [this](LogLevel, std::string_view text) {
                      const std::lock_guard lock(mutex_);
                      lines.emplace(text);
                      loggers.insert(std::this_thread::get_id());
                    },
                .verbosity = 1}) {
    for (data::Utterance& utterance : data_.utterances) utterance.audio.file = work.Path(utterance.audio.file);
  }

  // In bf16 the last bits depend on the size of a batch, and that on the threads' timing. So they get too few
  // utterances at a time to make batches.
  void Listen() {
    constexpr size_t kAtOnce = 8;
    data::IvectorLookup none({});
    for (size_t first = 0; first < data_.utterances.size(); first += kAtOnce) {
      recognizer::RecognizeAll(model_, std::span(data_.utterances).subspan(first, kAtOnce), {}, none,
                               [&](const data::Utterance& utterance, const recognizer::Outcome& outcome) {
                                 right += outcome.Words() == utterance.words->ToList() ? 1 : 0;
                               });
    }
  }

  std::multiset<std::string> lines;  // They give the cost of each best path, to the last bit.
  std::set<std::thread::id> loggers;
  int right = 0;

 private:
  std::mutex mutex_;
  data::DataDir data_;
  recognizer::Model model_;
};

TEST(TwoModels, RecogniseSideBySideEachInItsOwnContext) {
  const Workspace work;
  WriteToneCorpus(work, "train", 60, 1);
  WriteToneCorpus(work, "test", 48, 2);
  work.Run(kFitTones + "--num-epochs=15 train model");
  Listener exact_alone(work, Precision::kFp32, 1);
  Listener rounded_alone(work, Precision::kBf16Emulated, 3);
  exact_alone.Listen();
  rounded_alone.Listen();

  Listener exact(work, Precision::kFp32, 1);
  Listener rounded(work, Precision::kBf16Emulated, 3);
  ::testing::internal::CaptureStderr();
  std::thread first([&] { exact.Listen(); });
  std::thread second([&] { rounded.Listen(); });
  first.join();
  second.join();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");

  ASSERT_EQ(exact.lines.size(), 48U);
  EXPECT_THAT(exact.lines, ::testing::Each(Mentions("in fp32")));
  EXPECT_THAT(rounded.lines, ::testing::Each(Mentions("in bf16-emulated")));
  EXPECT_EQ(exact.lines, exact_alone.lines);
  EXPECT_EQ(rounded.lines, rounded_alone.lines);
  const auto figures = [](const Listener& listener) {
    return listener.lines.begin()->substr(0, listener.lines.begin()->find(','));
  };
  EXPECT_NE(figures(exact), figures(rounded));
  EXPECT_EQ(exact.loggers.size(), 1U);
  EXPECT_THAT(rounded.loggers.size(), ::testing::AnyOf(2U, 3U));
  EXPECT_GE(std::min(exact.right, rounded.right), 40);
}

}  // namespace

}  // namespace doppio::testing
