// Each kind of writer is killed, has its disk filled and its syncs checked, while it replaces files.

#include "crashes/writers.h"

#include <csignal>

#include "io/folder-update.h"
#include "io/folders.h"

namespace doppio::testing {
namespace {

namespace fs = std::filesystem;

// As the next reader or writer of a folder does.
void SettleAll(const std::string& root) {
  std::vector<std::string> folders;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().filename() == "INCOMPLETE") folders.push_back(entry.path().parent_path());
  }
  for (const std::string& folder : folders) EXPECT_TRUE(io::SettleFolder(folder));
}

TEST_P(Writers, LeaveOldOrWholeNewFilesWhenKilled) {
  ASSERT_TRUE(old_ != new_);
  Reset();
  const std::optional<std::vector<FileCall>> calls = Trace(work_.Path(""), GetParam().command);
  if (!calls) GTEST_SKIP() << "this system does not allow ptrace";
  const std::string& name = GetParam().name;
  const std::set<size_t> moments = ChooseMoments(*calls);
  for (const int signal : {SIGKILL, SIGTERM}) {
    std::map<std::string, size_t> outcomes;
    for (const size_t moment : moments) {
      SCOPED_TRACE(fmt::format("signal {} at call {} of {}", signal, moment, calls->size()));
      Reset();
      Trace(work_.Path(""), GetParam().command, {.moment = moment, .signal = signal});
      if (Files now = ResultsIn(work_.Path("out")); now.contains("vosk/am/final.mdl")) {
        now.erase("vosk/INCOMPLETE");
        EXPECT_TRUE(now == old_ || now == new_) << "Vosk would load a mix";
      }
      if (signal == SIGKILL) SettleAll(work_.Path("out"));
      const Files now = ResultsIn(work_.Path("out"));
      ExpectEachFileOldOrNew(now);
      ++outcomes[now == old_ ? "old" : now == new_ ? "new" : "apart"];
      if (now == old_ || now == new_ || name == "Examples" || name == "Tree") continue;  // Those write two things.
      ASSERT_TRUE(name == "ArchiveAndScript" && signal == SIGKILL) << "old and new files are mixed";
      EXPECT_THAT(work_.Try("copy-feats scp,p:out/a.scp ark:/dev/null").Errors(),
                  ::testing::ElementsAre(Mentions("is new", "is old")));
      work_.Run(GetParam().command + "; copy-feats scp:out/a.scp ark:/dev/null");
    }
    fmt::print("{}, signal {}: {} old, {} new, {} apart\n", name, signal, outcomes["old"], outcomes["new"],
               outcomes["apart"]);
    EXPECT_LT(outcomes["new"], moments.size());
    EXPECT_GT(outcomes["new"], 0);
  }
}

// After a power cut, only what was synced is sure to be there.
TEST_P(Writers, SyncDataBeforeNamesAndNamesBeforeTheOldStateGoes) {
  Reset();
  const std::optional<std::vector<FileCall>> calls = Trace(work_.Path(""), GetParam().command);
  if (!calls) GTEST_SKIP() << "this system does not allow ptrace";
  std::set<std::string> unsynced_data;
  std::set<std::string> unsynced_folders;
  int renames = 0;
  for (const auto& [kind, source, path] : *calls) {
    const std::string name = fs::path(path).filename();
    if (kind == FileCall::kWrite) unsynced_data.insert(path);
    if (kind == FileCall::kSync) unsynced_data.erase(path);
    if (kind == FileCall::kSync) unsynced_folders.erase(path);
    if (kind == FileCall::kLink || kind == FileCall::kRename) {
      EXPECT_FALSE(unsynced_data.contains(source)) << path;
    }
    if ((kind == FileCall::kRemove && (name == "checkpoint" || name == "INCOMPLETE")) ||
        (kind == FileCall::kRename && name == "INCOMPLETE")) {
      if (kind == FileCall::kRename) unsynced_folders.erase(fs::path(path).parent_path());
      EXPECT_THAT(unsynced_folders, ::testing::IsEmpty()) << path;
    }
    if (kind == FileCall::kLink || kind == FileCall::kRename) unsynced_folders.insert(fs::path(path).parent_path());
    renames += kind == FileCall::kRename ? 1 : 0;
  }
  EXPECT_THAT(unsynced_folders, ::testing::IsEmpty());
  EXPECT_GT(renames, 0);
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

INSTANTIATE_TEST_SUITE_P(Tools, Writers, ::testing::ValuesIn(Writings()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace doppio::testing
