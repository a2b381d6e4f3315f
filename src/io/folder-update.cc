#include "io/folder-update.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "io/folders.h"
#include "io/staged-file.h"

namespace doppio::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMarker = "INCOMPLETE";
constexpr std::string_view kTurn = ".doppio-update";
constexpr std::string_view kExplanation =
    "the tool that wrote this folder was stopped while old and new files were mixed; run it again";

// In INCOMPLETE, these follow the explanation: "move <hidden name> <name>", "withhold" with the same two, "remove
// <name>", and then this line.
constexpr std::string_view kEndOfMoves = "end\n";

std::string Within(const std::string& folder, std::string_view name) { return fs::path(folder) / name; }

// The list may come with a download, so it removes nothing outside the folder. A move needs its hidden file in the
// same folder as its target.
bool LiesWithin(const std::string& folder, const std::string& path) {
  std::error_code error;
  const fs::path parent = fs::canonical(fs::path(path).parent_path(), error);
  const fs::path relative = parent.lexically_relative(fs::canonical(folder, error));
  return !relative.empty() && *relative.begin() != "..";
}

// It may be stopped and repeated at any point.
void CarryOut(const std::string& folder, std::string_view list) {
  std::set<std::string> changed;
  const std::vector<std::string_view> lines = Split(list, '\n');
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> fields = SplitWords(line);
    if (fields.size() == 3 && (fields[0] == "move" || fields[0] == "withhold")) {
      const std::optional<std::string> target = FindRegularFile(Within(folder, fields[2]));
      if (!target || !IsHiddenName(fields[1])) continue;
      changed.insert(FolderOf(*target));
      const std::string source = FolderOf(*target) + std::string(fields[1]);
      if (!PathExists(source)) continue;
      WithContext("cannot write " + *target,
                  [&] { fields[0] == "move" ? MoveFile(source, *target) : RemoveFile(*target); });
    } else if (fields.size() == 2 && fields[0] == "remove" && LiesWithin(folder, Within(folder, fields[1]))) {
      RemoveFile(Within(folder, fields[1]));
      changed.insert(FolderOf(Within(folder, fields[1])));
    }
  }
  for (const std::string& each : changed) SyncFolder(each);
  RemoveFile(Within(folder, kMarker));
  SyncFolder(folder);
}

// With the lock held.
bool FinishStoppedUpdate(const std::string& folder) {
  if (!PathExists(Within(folder, kMarker))) return true;
  const std::string list = ReadWholeFile(Within(folder, kMarker));
  if (!list.starts_with(kExplanation) || !list.ends_with(kEndOfMoves)) return false;
  CarryOut(folder, list);
  return true;
}

}  // namespace

FolderUpdate::FolderUpdate(std::string folder) : folder_(std::move(folder)) {
  if (folder_.empty()) Fail("the name of the output folder is empty");
}

FolderUpdate::~FolderUpdate() {
  outputs_.clear();
  std::for_each(new_folders_.rbegin(), new_folders_.rend(), [](const std::string& path) { rmdir(path.c_str()); });
}

Output& FolderUpdate::Open(std::string_view name) {
  const std::string path = Within(folder_, name);
  fs::path parent;
  for (const fs::path& part : fs::path(path).parent_path()) {
    if (IsFolder(parent /= part)) continue;
    MakeFolder(parent);
    new_folders_.push_back(parent);
  }
  written_.emplace_back(name);
  return outputs_.emplace_back(path);
}

void FolderUpdate::WriteText(std::string_view name, std::string_view text) { Open(name).Write(text); }

void FolderUpdate::WriteBinary(std::string_view name, FunctionRef<void(Writer&)> write) {
  Writer out(Open(name), true);
  write(out);
}

void FolderUpdate::Remove(std::string_view name) { obsolete_.emplace_back(name); }

void FolderUpdate::Commit() {
  std::vector<StagedFile*> files;
  std::set<std::string> folders;
  std::string moves;
  std::string last;
  auto name = written_.begin();
  for (Output& output : outputs_) {
    if (StagedFile* file = output.Seal()) {
      files.push_back(file);
      folders.insert(FolderOf(file->path()));
      moves += last.empty() ? "" : "move " + last;
      last = fmt::format("{} {}\n", file->Seal().substr(FolderOf(file->path()).size()), *name);
    } else {
      output.Commit();
    }
    ++name;
  }
  for (const std::string& each : obsolete_) {
    if (std::find(written_.begin(), written_.end(), each) == written_.end()) moves += "remove " + each + "\n";
  }
  if (!last.empty()) moves = (withholds_last_ ? "withhold " + last : "") + moves + "move " + last;
  for (const std::string& each : folders) SyncFolder(each);

  std::optional<SignalsHeld> held;
  const TurnLock lock(Within(folder_, kTurn));
  held.emplace();
  const std::string marker = Within(folder_, kMarker);
  if (!FinishStoppedUpdate(folder_) && StampOf(marker).size > 0 && !ReadWholeFile(marker).starts_with(kExplanation))
    Fail("{} is another program's; finish that program's work, or remove the file", marker);
  const std::string list = fmt::format("{}\n{}{}", kExplanation, moves, kEndOfMoves);
  try {
    WriteWholeFile(marker, list);
  } catch (const Error&) {
    if (PathExists(marker) && ReadWholeFile(marker) == list) RemoveFile(marker);
    throw;
  }
  for (StagedFile* file : files) file->Release();
  new_folders_.clear();
  CarryOut(folder_, list);
}

bool SettleFolder(const std::string& folder) {
  constexpr int kPauses = 40;
  const std::string marker = Within(folder, kMarker);
  if (!PathExists(marker)) return true;
  if (access(folder.c_str(), W_OK) == 0) {
    const TurnLock lock(Within(folder, kTurn));
    return FinishStoppedUpdate(folder);
  }
  for (int i = 0; i < kPauses && PathExists(marker); ++i) usleep(50'000);
  return !PathExists(marker);
}

void CheckFolderIsComplete(const std::string& folder) {
  if (!SettleFolder(folder)) Fail("{} has a file called {}: {}", folder, kMarker, kExplanation);
}

// An update that overlaps the reading shows its marker at one of the two looks, or lies wholly between them.
void ReadOneVersion(const std::string& folder, std::initializer_list<const char*> witnesses, FunctionRef<void()> read) {
  constexpr int kAttempts = 10;
  const auto stamps = [&] {
    std::vector<FileStamp> all;
    for (const char* name : witnesses) all.push_back(StampOf(Within(folder, name)));
    return all;
  };
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    CheckFolderIsComplete(folder);
    const std::vector<FileStamp> before = stamps();
    const auto undisturbed = [&] { return !PathExists(Within(folder, kMarker)) && stamps() == before; };
    if (!undisturbed()) continue;
    try {
      read();
    } catch (const Error&) {
      if (undisturbed()) throw;
      continue;
    }
    if (undisturbed()) return;
  }
  Fail(ErrorKind::kSystem, "{} was replaced {} times while it was being read", folder, kAttempts);
}

}  // namespace doppio::io
