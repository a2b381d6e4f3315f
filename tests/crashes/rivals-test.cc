// Files that belong together, with a second writer or a reader at work at the same time.

#include <algorithm>

#include "crashes/writers.h"

namespace doppio::testing {
namespace {

class Rivals : public Writers {
 protected:
  // It writes something that depends on all of the files.
  std::string Reader() const {
    if (GetParam().name == "ArchiveAndScript") return "copy-feats scp:out/a.scp ark:read";
    if (GetParam().name == "LangFolder") return "make-flat-start-tree out/lang /dev/null read";
    return fmt::format("nnet3-transcribe --num-threads=1 --format=json --output-dir=heard out/{} inputs/data",
                       GetParam().name == "ModelFolder" ? "model" : "vosk");
  }

  std::string WhatWasRead() const { return work_.Try("cat read heard/*; rm -rf read heard").out; }

  // Starts the command, and gives it time to end unless it has to wait.
  void StartBeside(const std::string& command) const {
    work_.Run(
        fmt::format("rm -f status; (set +e; OMP_NUM_THREADS=1 {}; echo $? >s; mv s status) >/dev/null 2>rival.log & "
                    "for i in {{1..100}}; do [[ -e status ]] || sleep 0.01; done",
                    command));
  }

  bool Succeeded() const { return work_.Run("until [[ -e status ]]; do sleep 0.01; done; cat status").out == "0\n"; }
};

TEST_P(Rivals, ASecondWriterLeavesOneVersion) {
  Reset();
  const std::optional<std::vector<FileCall>> calls = Trace(work_.Path(""), GetParam().command);
  if (!calls) GTEST_SKIP() << "this system does not allow ptrace";
  const std::string second = GetParam().before.substr(GetParam().before.rfind(';') + 1);
  std::map<std::string, int> outcomes;
  for (const size_t moment : ChooseMoments(*calls)) {
    SCOPED_TRACE(fmt::format("the second starts at call {} of {}", moment, calls->size()));
    Reset();
    Trace(work_.Path(""), GetParam().command, {moment, [&] { StartBeside(second); }});
    if (!Succeeded()) {
      EXPECT_THAT(work_.Read("rival.log"), Mentions("another run is using"));
    }
    const Files now = ResultsIn(work_.Path("out"));
    EXPECT_TRUE(now == old_ || now == new_);
    ++outcomes[now == new_ ? "first" : "second"];
    work_.Run(Reader());
  }
  fmt::print("{}, two writers: {} the first's, {} the second's\n", GetParam().name, outcomes["first"],
             outcomes["second"]);
}

TEST_P(Rivals, AReaderSeesOneVersionOrFails) {
  work_.Run(Reader());
  const std::string of_new = WhatWasRead();
  Reset();
  std::optional<std::vector<FileCall>> reading = Trace(work_.Path(""), Reader());
  if (!reading) GTEST_SKIP() << "this system does not allow ptrace";
  const std::string of_old = WhatWasRead();
  ASSERT_NE(of_old, of_new);
  std::map<std::string, int> outcomes;
  const auto judge = [&](bool succeeded) {
    const std::string found = WhatWasRead();
    EXPECT_TRUE(!succeeded || found == of_old || found == of_new);
    EXPECT_TRUE(succeeded || GetParam().name == "ArchiveAndScript");
    ++outcomes[!succeeded ? "refused" : found == of_old ? "old" : "new"];
  };

  // A whole update comes before each file that the reader opens.
  for (size_t moment = 0; moment < reading->size(); ++moment) {
    if (!(*reading)[moment].path.starts_with(work_.Path("out/"))) continue;
    SCOPED_TRACE((*reading)[moment].path);
    Reset();
    judge(ErrorOf([&] {
            Trace(work_.Path(""), Reader(), {moment, [&] { work_.Run("OMP_NUM_THREADS=1 " + GetParam().command); }});
          }) == ErrorOf([] {}));
  }

  // A reader starts in the middle of an update.
  Reset();
  for (const size_t moment : ChooseMoments(Trace(work_.Path(""), GetParam().command).value())) {
    SCOPED_TRACE(fmt::format("the reader starts at call {}", moment));
    Reset();
    Trace(work_.Path(""), GetParam().command, {moment, [&] { StartBeside(Reader()); }});
    judge(Succeeded());
  }
  fmt::print("{}, a reader: {} old, {} new, {} refused\n", GetParam().name, outcomes["old"], outcomes["new"],
             outcomes["refused"]);
}

std::vector<Writing> PairsAndFolders() {
  std::vector<Writing> chosen = Writings();
  const std::set<std::string> names{"ArchiveAndScript", "LangFolder", "ModelFolder", "VoskFolder"};
  std::erase_if(chosen, [&](const Writing& writing) { return !names.contains(writing.name); });
  return chosen;
}

INSTANTIATE_TEST_SUITE_P(Tools, Rivals, ::testing::ValuesIn(PairsAndFolders()),
                         [](const auto& info) { return info.param.name; });

TEST(Pairs, AScriptThatOutlivedItsArchiveIsRefusedButOneWithOtherKeysIsNot) {
  const Workspace work;
  work.Run("printf 'u1 [ 1 ]\\nu2 [ 2 ]\\n' | copy-feats ark:- ark,scp:a.ark,a.scp; sed s/^u/v/ a.scp >renamed.scp");
  work.Run(
      "touch -d yesterday renamed.scp; cp -p a.scp old.scp; touch -d yesterday old.scp; copy-feats scp:renamed.scp "
      "ark:/dev/null");
  work.Run("printf 'u0 [ 0 ]\\nu1 [ 1 ]\\nu2 [ 2 ]\\n' | copy-feats ark:- ark,scp:a.ark,a.scp");
  EXPECT_THAT(work.Try("copy-feats scp:old.scp ark:b.ark").Errors(),
              ::testing::ElementsAre(Mentions("old.scp:2", "'u1'")));
}

TEST(Descriptors, AClosedOneNeverBecomesAnOutput) {
  const Workspace work;
  work.Run(
      "echo 'u [ 1 ]' >in; copy-feats ark:in ark:right; copy-feats ark:in ark:a 2>&-; copy-feats ark:in ark:b <&- >&- "
      "2>&-");
  EXPECT_EQ(work.Read("a"), work.Read("right"));
  EXPECT_EQ(work.Read("b"), work.Read("right"));
  EXPECT_NE(work.Try("copy-feats ark:in ark,scp:c,- >&-").status, 0);
}

}  // namespace
}  // namespace doppio::testing
