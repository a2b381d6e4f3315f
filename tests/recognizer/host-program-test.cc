// The library inside a program that does not use the launcher, as this test program does not.

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <map>
#include <thread>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/host/linear-algebra.h"
#include "cudamatrix/products.h"
#include "fit/fit.h"
#include "io/file.h"
#include "recognizer/folder/feature-config.h"
#include "recognizer/stream.h"
#include "support/context.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

template <typename Function>
Function* Loaded(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// What belongs to the process.
std::map<std::string, std::string> ProcessState() {
  std::map<std::string, std::string> state;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int number = 1; number < SIGRTMIN - 2; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    state[fmt::format("signal {}", number)] =
        fmt::format("{} {}", reinterpret_cast<void*>(action.sa_handler), sigismember(&blocked, number));
  }
  for (char** entry = environ; *entry != nullptr; ++entry) state[*entry];
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  state["open files"] = std::to_string(files.rlim_cur);
  for (const char* name : {"omp_get_max_threads", "openblas_get_num_threads"})
    state[name] = std::to_string(Loaded<int()>(name)());
  return state;
}

double SecondsOn(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double SecondsOfOtherThreads() { return SecondsOn(CLOCK_PROCESS_CPUTIME_ID) - SecondsOn(CLOCK_THREAD_CPUTIME_ID); }

// The processor time that other threads get while this one works, as a share of its own.
double ShareOfOtherThreads(const std::function<void()>& work) {
  double others = 0;
  do {  // Idle threads spin for a while before they sleep.
    others = SecondsOfOtherThreads();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  } while (SecondsOfOtherThreads() > others + 1e-3);
  const double own = SecondsOn(CLOCK_THREAD_CPUTIME_ID);
  work();
  return (SecondsOfOtherThreads() - others) / (SecondsOn(CLOCK_THREAD_CPUTIME_ID) - own);
}

class HostProgram : public ::testing::Test {
 protected:
  // Its script has relative paths.
  HostProgram() { std::filesystem::current_path(work_.Path("")); }
  ~HostProgram() override { std::filesystem::current_path(folder_before_); }

  void Train() const {
    WriteToneCorpus(work_, "train", 60, 1);
    fit::FitOptions options;
    options.network = "tiny.xconfig";
    options.frames_per_minibatch = 600;
    options.num_epochs = 15;
    fit::Fit(options, std::vector<std::string>{"train"}, "model");
  }

  static ErrorKind KindOf(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::Not(Mentions("--")));
      return error.kind();
    }
    return {};
  }

  const std::filesystem::path folder_before_ = std::filesystem::current_path();
  Workspace work_;
};

TEST_F(HostProgram, KeepsItsSignalsEnvironmentAndThreadCounts) {
  Loaded<void(int)>("openblas_set_num_threads")(3);
  const auto before = ProcessState();
  std::vector<std::string> lines;
  const Context context{.threads = 1, .log = [&](LogLevel, std::string_view text) { lines.emplace_back(text); }};
  ::testing::internal::CaptureStderr();
  {
    const ContextScope scope(context);
    Train();
  }
  const recognizer::Model model("model", {}, context);
  EXPECT_EQ(model.Transcribe(work_.Write("a.wav", WavBytes(SpeakTones("cab be", 16000, 1).samples, 16000))).Text(),
            "cab be");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(lines, ::testing::Contains(Mentions("word error rate")));
  EXPECT_EQ(ProcessState(), before);
}

TEST_F(HostProgram, OneThreadMeansOneInEveryLibrary) {
  Loaded<void(int)>("openblas_set_num_threads")(3);
  const CuMatrix a(GaussianMatrix(600, 600, 1));
  CuMatrix product(600, 600);
  const auto multiply = [&] {
    for (int i = 0; i < 20; ++i) Product(1, a.View(), Transpose::kYes, a.View(), Transpose::kNo, 0, product.View());
  };
  const ScopedThreads one(1);
  EXPECT_LT(ShareOfOtherThreads(multiply), 0.02);
  EXPECT_LT(ShareOfOtherThreads([] { cudamatrix::SymmetricEigen(cudamatrix::Gram(GaussianMatrix(500, 2000, 1))); }),
            0.02);
  const ScopedThreads three(3);
  EXPECT_GT(ShareOfOtherThreads(multiply), 0.1);
}

TEST_F(HostProgram, StreamsOutliveTheirModelAndTakeAnyPieces) {
  Train();
  const Spoken spoken = SpeakTones("cab be dec", 11025, 4);
  recognizer::Stream stream(recognizer::Model("model"), {.sample_rate = 11025});
  for (const size_t piece : {size_t{77}, spoken.samples.size()}) {
    for (size_t at = 0; at < spoken.samples.size(); at += piece) {
      stream.Accept(std::span(spoken.samples).subspan(at, std::min(piece, spoken.samples.size() - at)));
    }
    EXPECT_EQ(stream.Flush().Text(), "cab be dec");
  }
  EXPECT_EQ(stream.Flush().Text(), "");
}

TEST_F(HostProgram, ErrorsHaveKindsAndNameNoFlags) {
  Train();
  const recognizer::Model model("model");
  EXPECT_EQ(KindOf([] { recognizer::Model("absent"); }), ErrorKind::kNotFound);
  EXPECT_EQ(KindOf([&] { model.Transcribe("absent.wav"); }), ErrorKind::kNotFound);
  EXPECT_EQ(KindOf([&] { model.Transcribe("tiny.xconfig"); }), ErrorKind::kBadInput);
  EXPECT_EQ(KindOf([] { recognizer::Model("model", {.beam = -1}); }), ErrorKind::kBadSetting);
  EXPECT_EQ(KindOf([] { WriteObject("/dev/full", Matrix(2, 2), true); }), ErrorKind::kSystem);
  work_.Run("sed -i s/format-version=1/format-version=9/ model/model.conf");
  EXPECT_EQ(KindOf([] { recognizer::Model("model"); }), ErrorKind::kUnsupported);

  feat::FeatureOptions options(feat::FeatureType::kMfcc);
  options.num_ceps = 50;
  EXPECT_EQ(KindOf([&] { feat::FeatureExtractor{options}; }), ErrorKind::kBadSetting);
  EXPECT_THAT(ErrorOf([&] { feat::FeatureExtractor{options}; }), Mentions("num_ceps=50", "num_mel_bins=23"));
  EXPECT_THAT(work_.Try("compute-mfcc-feats --num-ceps=50 scp:train/wav.scp ark:out").Errors(),
              ::testing::ElementsAre(Mentions("--num-ceps=50", "--num-mel-bins=23")));
}

TEST_F(HostProgram, RunsCommandsInDataOnlyIfItsContextSaysSo) {
  work_.Write("feats.scp", "a echo '[ 1 2 ]' |\n");
  EXPECT_EQ(ReadTable<Matrix>("scp:feats.scp").at("a"), Matrix(1, 2, {1, 2}));
  const Context plain;
  const ContextScope scope(plain);
  EXPECT_THAT(ErrorOf([] { ReadTable<Matrix>("scp:feats.scp"); }), Mentions("feats.scp:1", "run_commands"));
}

}  // namespace

}  // namespace doppio::testing
