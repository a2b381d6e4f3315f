// Files of one folder that belong together, such as a graph and its symbol table, are replaced together.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/function-ref.h"
#include "base/pinned.h"
#include "io/file.h"

namespace doppio::io {

// Nothing changes until Commit(), when every new file is on the disk, so an error such as a full disk leaves the folder
// as it was. While the files then take their names, a file called INCOMPLETE lists the moves. After a kill or a power
// cut, the next reader or writer finishes them. Names are relative to the folder, and may be in subfolders.
class FolderUpdate : Pinned {
 public:
  explicit FolderUpdate(std::string folder);
  ~FolderUpdate();

  void WriteText(std::string_view name, std::string_view text);
  void WriteBinary(std::string_view name, FunctionRef<void(Writer&)> write);  // With no marker in front.

  template <typename T>
  void WriteObject(std::string_view name, const T& object, bool binary) {
    Writer out(Open(name), binary);
    out.WriteMarker();
    WriteObjectTo(out, object);
  }

  // Unless it is written too.
  void Remove(std::string_view name);

  // The file that was written last is absent while the others move, so that a program which knows nothing of INCOMPLETE
  // fails, and never takes a mix.
  void WithholdLast() { withholds_last_ = true; }

  void Commit();

 private:
  Output& Open(std::string_view name);

  std::string folder_;
  std::vector<std::string> new_folders_;  // Parents first.
  std::list<Output> outputs_;
  std::vector<std::string> written_;
  std::vector<std::string> obsolete_;
  bool withholds_last_ = false;
};

// Waits for an update that is under way, or finishes one that was stopped. Returns false if there is a file called
// INCOMPLETE that cannot be acted on; and the same as an Error.
bool SettleFolder(const std::string& folder);
void CheckFolderIsComplete(const std::string& folder);

// Calls `read`, and again if an update came in between, so that all it has seen is of one version. Every update of the
// folder must write one of the witnesses.
void ReadOneVersion(const std::string& folder, std::initializer_list<const char*> witnesses, FunctionRef<void()> read);

}  // namespace doppio::io
