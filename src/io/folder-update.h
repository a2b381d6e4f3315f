// Replaces files of one folder that belong together, such as a graph and its symbol table.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/function-ref.h"
#include "base/pinned.h"
#include "io/file.h"

namespace doppio::io {

// Nothing changes until Commit(), when every new file is complete, so an error such as a full disk leaves the folder as
// it was. While the files then take their names, a file called INCOMPLETE stands beside them, and after a kill it
// stays. Names are relative to the folder, and may be in subfolders.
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

  void Commit();

 private:
  std::string PathOf(std::string_view name) const;
  Output& Open(std::string_view name);

  std::string folder_;
  std::vector<std::string> new_folders_;  // Parents first.
  std::list<Output> outputs_;
  std::vector<std::string> written_;
  std::vector<std::string> obsolete_;
};

// Whether no update of the folder was killed half way; and the same as an Error.
bool IsFolderComplete(const std::string& folder);
void CheckFolderIsComplete(const std::string& folder);

}  // namespace doppio::io
