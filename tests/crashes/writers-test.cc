// Each kind of writer is killed, and has its disk filled, while it replaces files. DOPPIO_KILLS sets how many moments
// are tried, and 100 is the thorough setting.

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "crashes/tracer.h"
#include "io/folders.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;

struct Writing {
  std::string name;
  std::string before;   // Makes the old files, in "out".
  std::string command;  // Replaces them with others.
};

void PrintTo(const Writing& writing, std::ostream* out) { *out << writing.command; }

// The command with each of two arguments in place of {}.
Writing Twice(const std::string& name, const std::string& command, const char* first, const char* second) {
  return {name, fmt::format(fmt::runtime(command), first), fmt::format(fmt::runtime(command), second)};
}

const std::string kFit =
    "nnet3-fit --overwrite --num-threads=1 --network=inputs/network.xconfig --feature-config=inputs/fbank.conf "
    "--num-epochs=60 --frames-per-minibatch=200 {} inputs/data out/model";

const std::vector<Writing> kWritings{
    Twice("Model", "nnet3-init --srand={} large.config out/0.raw", "1", "2"),
    Twice("TextModel", "nnet3-am-copy --binary=false --scale={} final.mdl out/final.mdl", "1", "2"),
    {"TrainedModelInPlace", "nnet3-am-copy --raw=true final.mdl out/1.raw",
     "nnet3-chain-train --use-gpu=no out/1.raw den.fst ark:e2e.cegs out/1.raw"},
    Twice("ArchiveAndScript",
          "compute-fbank-feats --sample-frequency=8000 --frame-shift={} scp:inputs/data/wav.scp "
          "ark,scp:out/a.ark,out/a.scp",
          "2", "0.5"),
    {"ArchiveInPlace", "cp feats.ark out", "copy-feats ark:out/feats.ark ark,t,f:out/feats.ark"},
    Twice("Examples", "nnet3-chain-copy-egs --frame-shift={} ark:e2e.cegs ark:out/1.cegs ark:out/2.cegs", "0", "1"),
    Twice("Lattices", "lattice-scale --acoustic-scale={} ark:compact.lat ark:out/lat", "1", "2"),
    Twice("Graph",
          "make-decoding-graph --self-loop-scale={} --read-disambig-syms=lang/phones/disambig.int "
          "lang/L_disambig.fst G.fst tree transitions out/HCLG.fst",
          "1", "0.5"),
    Twice("Tree", "make-flat-start-tree --type={} lang out/tree out/transitions", "mono", "biphone"),
    Twice("LanguageModel", "estimate-ngram --order={} ark:inputs/data/text out/lm.arpa", "1", "3"),
    Twice("Audio", "wav-perturb-to-lengths --speed={} scp:inputs/data/wav.scp ark:out/wav.ark", "1", "0.25"),
    Twice("NoisePack", "wav-pack-noise --sample-frequency={} scp:inputs/data/wav.scp out/pack", "8000", "48000"),
    Twice("LangFolder", "prepare-lang {} inputs/lexicon.txt out/lang", "--oov=c", "--position-dependent-phones=false"),
    Twice("ConfigFolder", "nnet3-xconfig --num-targets={} inputs/network.xconfig out/configs", "5", "5000"),
    {"DataFolder", "for file in text wav.scp; do sort -r inputs/data/$file >out/$file; done", "fix-data-dir out"},
    Twice("ModelFolder", kFit, "--srand=1", "--lexicon=inputs/lexicon.txt"),
    {"VoskFolder", "nnet3-fit --init=model --num-epochs=0 --lm-order=1 inputs/data other; nnet3-export other out/vosk",
     "nnet3-export model out/vosk"},
    {"Onnx", "echo old >out/model.onnx", "nnet3-export model out/model.onnx"},
};

// Without what is only about a run of nnet3-fit, and so changes as that goes.
Files ResultsIn(const std::string& folder) {
  const std::set<std::string> kProgress{".lock",       "checkpoint",  "checkpoint.txt", "fit.log",
                                        "report.html", "dropped.txt", "network.xconfig"};
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file() || kProgress.contains(entry.path().filename())) continue;
    files[entry.path().lexically_relative(folder)] = io::ReadWholeFile(entry.path());
  }
  return files;
}

std::optional<std::string> ContentOf(const Files& files, const std::string& name) {
  const auto found = files.find(name);
  return found != files.end() ? std::optional(found->second) : std::nullopt;
}

// Half are among the calls that change names, where the danger is. The others are anywhere near the writing.
std::set<size_t> ChooseMoments(const std::vector<FileCall>& calls) {
  const char* setting = std::getenv("DOPPIO_KILLS");
  const size_t wanted = std::min<size_t>(setting != nullptr ? ParseNumber<int32_t>(setting).value() : 8, calls.size());
  Random random(0);
  std::vector<size_t> namings;
  for (size_t i = 0; i + 1 < calls.size(); ++i) {
    if (calls[i] == FileCall::kNaming) namings.insert(namings.end(), {i, i + 1});
  }
  std::set<size_t> moments{calls.size() - 1};
  for (size_t i = 0; i < wanted / 2; ++i) moments.insert(namings[random.Integer(0, std::ssize(namings) - 1)]);
  const size_t first_write = std::find(calls.begin(), calls.end(), FileCall::kWrite) - calls.begin();
  const auto earliest = static_cast<int32_t>(std::min(first_write, calls.size() - wanted));
  while (moments.size() < wanted) moments.insert(random.Integer(earliest, std::ssize(calls) - 1));
  return moments;
}

class Writers : public ::testing::TestWithParam<Writing> {
 protected:
  Writers() {
    work_.Write("large.config",
                "input-node name=input dim=300\ncomponent name=a type=AffineComponent input-dim=300 output-dim=300\n"
                "component-node name=a component=a input=input\noutput-node name=output input=a\n");
    work_.Run(fmt::format("cp -r {0}/0.1.0/. {0}/inputs .; mkdir out; {1}; cp -r out old; OMP_NUM_THREADS=1 {2}",
                          ShellQuote(SourcePath("tests/released")), GetParam().before, GetParam().command));
    old_ = ResultsIn(work_.Path("old"));
    new_ = ResultsIn(work_.Path("out"));
  }

  void Reset() const {
    fs::remove_all(work_.Path("out"));
    fs::copy(work_.Path("old"), work_.Path("out"), fs::copy_options::recursive);
  }

  void ExpectEachFileOldOrNew(const Files& now) const {
    for (const Files* files : {&old_, &new_, &now}) {
      for (const auto& [name, ignored] : *files) {
        const std::optional<std::string> content = ContentOf(now, name);
        EXPECT_TRUE(content == ContentOf(old_, name) || content == ContentOf(new_, name)) << name;
      }
    }
  }

  Workspace work_;
  Files old_;
  Files new_;
};

TEST_P(Writers, LeaveOldOrWholeNewFilesWhenKilled) {
  ASSERT_TRUE(old_ != new_);
  Reset();
  const std::optional<std::vector<FileCall>> calls = Trace(work_.Path(""), GetParam().command);
  if (!calls) GTEST_SKIP() << "this system does not allow ptrace";
  const std::set<size_t> moments = ChooseMoments(*calls);
  size_t unfinished = 0;
  for (const size_t moment : moments) {
    SCOPED_TRACE(fmt::format("killed at call {} of {}", moment, calls->size()));
    Reset();
    Trace(work_.Path(""), GetParam().command, moment);
    Files now = ResultsIn(work_.Path("out"));
    const bool marked = std::erase_if(now, [](const auto& file) { return file.first.ends_with("INCOMPLETE"); }) > 0;
    std::erase_if(now, [](const auto& file) { return file.first.ends_with(".tmp"); });  // Caught while being renamed.
    ExpectEachFileOldOrNew(now);
    unfinished += now != new_ ? 1 : 0;
    if (!GetParam().name.ends_with("Folder") || (now == new_ && !marked)) continue;
    EXPECT_TRUE(marked || now == old_) << "old and new files are mixed, unmarked";
    if (!marked && now == old_ && moment % 4 != 0) continue;
    work_.Run("OMP_NUM_THREADS=1 " + GetParam().command);
    now = ResultsIn(work_.Path("out"));
    for (const auto& [name, content] : new_) EXPECT_TRUE(now[name] == content || name.starts_with(".backup")) << name;
    EXPECT_FALSE(
        std::any_of(now.begin(), now.end(), [](const auto& file) { return file.first.ends_with("INCOMPLETE"); }));
  }
  EXPECT_GT(unfinished, 0);
  EXPECT_LT(unfinished, moments.size());
}

// "out" becomes a small file system, with no room to spare at first, and then more and more until the tool succeeds.
TEST_P(Writers, LeaveOldOrWholeNewFilesOnAFullDisk) {
  if (work_.Try("unshare --map-root-user --mount mount -t tmpfs none out").status != 0) {
    GTEST_SKIP() << "this system does not allow a private mount";
  }
  work_.Write("fill.sh", fmt::format(R"(
      mount -t tmpfs -o size=4m none out; cp -r old/. out
      cat /dev/zero >out/filler 2>/dev/null || truncate --size=-$1 out/filler
      OMP_NUM_THREADS=1 {}; status=$?
      rm -rf out/filler after; cp -r out after; exit $status)",
                                     GetParam().command));
  for (int64_t spare = 0;; spare = 2 * spare + 4096) {
    SCOPED_TRACE(fmt::format("with {} bytes to spare", spare));
    const CommandResult result = work_.Try(fmt::format("unshare --map-root-user --mount bash fill.sh {}", spare));
    const Files now = ResultsIn(work_.Path("after"));
    if (result.status == 0) {
      EXPECT_GT(spare, 0);
      EXPECT_TRUE(now == new_);
      break;
    }
    ASSERT_THAT(result.Errors(), ::testing::ElementsAre(Mentions("out/", "No space left on device"))) << result.err;
    ExpectEachFileOldOrNew(now);
    for (const auto& [name, content] : old_) EXPECT_TRUE(ContentOf(now, name) == content) << name << " has changed";
  }
}

INSTANTIATE_TEST_SUITE_P(Tools, Writers, ::testing::ValuesIn(kWritings),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace doppio::testing
