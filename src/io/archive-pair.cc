#include "io/archive-pair.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/byte-reader.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "io/range.h"
#include "io/specifier.h"

namespace doppio::io {
namespace {

// It has a line for each writer that began and did not finish: the new archive, the old script, and the latter's path.
std::string NoteOf(const std::string& archive) {
  const std::string folder = FolderOf(archive);
  return fmt::format("{}.doppio-{:016x}.pair", folder, Digest().Add(archive.substr(folder.size())).value());
}

std::string Describe(const FileStamp& stamp) {
  return fmt::format("{}:{}:{} ", stamp.inode, stamp.size, stamp.written);
}

// The script that a writer was stopped before replacing, if the archive is that writer's.
std::optional<std::string> FindOldScript(const std::string& archive) {
  std::string note;
  try {
    note = ReadWholeFile(NoteOf(archive));
  } catch (const Error&) {  // The writer has finished.
  }
  const std::string start = Describe(StampOf(archive));
  for (std::string_view line : Split(note, '\n')) {
    if (!line.starts_with(start)) continue;
    line.remove_prefix(start.size());
    const std::string script(line.substr(line.find(' ') + 1));
    if (line.starts_with(Describe(StampOf(script)))) return script;
  }
  return std::nullopt;
}

// When the file was last written or given a name, or 0 unless it is a regular one.
int64_t TimeOfRenaming(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || path.starts_with("/dev/")) return 0;
  return status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
}

}  // namespace

void PublishPair(StagedFile& archive, StagedFile& script) {
  std::optional<SignalsHeld> held;
  TurnLock note(NoteOf(archive.path()));
  held.emplace();
  if (PathExists(archive.path()) || PathExists(script.path())) {
    note.Append(fmt::format("\n{}{}{}\n", Describe(StampOf(archive.Seal())), Describe(StampOf(script.path())),
                            std::filesystem::absolute(script.path()).string()));
  }
  WithContext("cannot write " + archive.path(), [&] { archive.Publish(); });
  WithContext("cannot write " + script.path(), [&] { script.Publish(); });
  note.Clear();
}

PairCheck::PairCheck(std::string script)
    : script_(std::move(script)), stamp_(StampOf(script_)), renamed_(TimeOfRenaming(script_)) {}

bool PairCheck::IsReplacedWith(const std::string& archive) const {
  return renamed_ > 0 && StampOf(script_) != stamp_ && TimeOfRenaming(archive) > renamed_;
}

// A script may rename its keys, so another key before the offset proves nothing, unless the script has that elsewhere.
std::optional<std::string> PairCheck::OwnerOf(const std::string& archive, uint64_t offset, const std::string& key) {
  constexpr uint64_t kLongestKey = 256;
  const uint64_t size = std::min(offset, kLongestKey);
  ByteReader bytes(OpenFile(archive, offset - size), archive);
  std::string_view before = bytes.Peek(size);
  if (before.size() < size || !before.ends_with(' ')) return std::nullopt;
  before.remove_suffix(1);
  if (before.ends_with(key)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (!files_) {
    files_.emplace();
    ByteReader lines(OpenFile(script_), script_);
    for (std::string line; lines.ReadNonBlankLine(line);) {
      const std::string_view first = SplitWords(line)[0];
      files_->emplace(first, Trim(std::string_view(line).substr(first.size())));
    }
  }
  for (; !before.empty(); before.remove_prefix(1)) {
    const auto found = files_->find(std::string(before));
    if (found == files_->end()) continue;
    const std::optional<FileOffset> place = SplitOffset(SplitRange(found->second).rxfilename);
    return place && place->path == archive && place->offset != offset ? std::optional(found->first) : std::nullopt;
  }
  return std::nullopt;
}

void PairCheck::Verify(const std::string& key, const std::string& file) {
  const std::optional<FileOffset> place = SplitOffset(SplitRange(file).rxfilename);
  const FileStamp stamp = place ? StampOf(place->path) : FileStamp();
  if (!place || stamp.inode == 0) return;
  const std::string& archive = place->path;
  if (std::unique_lock lock(mutex_); inodes_[archive] != stamp.inode) {
    const std::string real = FindRegularFile(archive).value_or(archive);
    if (PathExists(NoteOf(real)) && FindOldScript(real)) {
      std::optional<TurnLock> turn;
      if (access(NoteOf(real).c_str(), W_OK) == 0) turn.emplace(NoteOf(real));
      if (const std::optional<std::string> old = FindOldScript(real))
        Fail("{} is new and {} is old, since their writer was stopped between the two; run it again", archive, *old);
    }
    if (IsReplacedWith(archive))
      Fail("{} and {} were replaced while they were being read; run this again", archive, script_);
    inodes_[archive] = stamp.inode;
  }
  if (renamed_ == 0 || stamp.written <= stamp_.written) return;
  if (const std::optional<std::string> owner = OwnerOf(archive, place->offset, key)) {
    Fail("{} has the key '{}' at byte {}, so it was written again after {}; make the script again too", archive,
         Printable(*owner), place->offset, script_);
  }
}

}  // namespace doppio::io
