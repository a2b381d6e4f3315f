#include "io/folder-update.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "io/folders.h"

namespace doppio::io {
namespace {

constexpr std::string_view kMarker = "INCOMPLETE";
constexpr std::string_view kExplanation =
    "the tool that wrote this folder was stopped while old and new files were mixed; run it again";

}  // namespace

FolderUpdate::FolderUpdate(std::string folder) : folder_(std::move(folder)) {
  if (folder_.empty()) Fail("the name of the output folder is empty");
}

FolderUpdate::~FolderUpdate() {
  outputs_.clear();
  std::for_each(new_folders_.rbegin(), new_folders_.rend(), [](const std::string& path) { rmdir(path.c_str()); });
}

std::string FolderUpdate::PathOf(std::string_view name) const {
  return (std::filesystem::path(folder_) / name).string();
}

Output& FolderUpdate::Open(std::string_view name) {
  const std::string path = PathOf(name);
  std::filesystem::path parent;
  for (const std::filesystem::path& part : std::filesystem::path(path).parent_path()) {
    if (IsFolder(parent /= part)) continue;
    MakeFolder(parent);
    new_folders_.push_back(parent);
  }
  written_.push_back(path);
  return outputs_.emplace_back(path);
}

void FolderUpdate::WriteText(std::string_view name, std::string_view text) { Open(name).Write(text); }

void FolderUpdate::WriteBinary(std::string_view name, FunctionRef<void(Writer&)> write) {
  Writer out(Open(name), true);
  write(out);
}

void FolderUpdate::Remove(std::string_view name) { obsolete_.push_back(PathOf(name)); }

void FolderUpdate::Commit() {
  for (Output& output : outputs_) output.Flush();
  WriteWholeFile(PathOf(kMarker), fmt::format("{}\n", kExplanation));
  for (Output& output : outputs_) output.Commit();
  for (const std::string& path : obsolete_) {
    if (std::find(written_.begin(), written_.end(), path) == written_.end()) RemoveFile(path);
  }
  RemoveFile(PathOf(kMarker));
  new_folders_.clear();
}

bool IsFolderComplete(const std::string& folder) { return !PathExists(std::filesystem::path(folder) / kMarker); }

void CheckFolderIsComplete(const std::string& folder) {
  if (!IsFolderComplete(folder)) Fail("{} has a file called {}: {}", folder, kMarker, kExplanation);
}

}  // namespace doppio::io
