// The syntax of rspecifiers ("ark,s,cs:-"), wspecifiers ("ark,scp:a.ark,a.scp") and byte offsets ("a.ark:17").
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace doppio::io {

struct Rspecifier {
  explicit Rspecifier(std::string_view text);

  std::string rxfilename;
  bool is_script = false;      // scp, not ark
  bool permissive = false;     // p: what cannot be read is skipped with a warning
  bool sorted = false;         // s: the keys are sorted bytewise
  bool called_sorted = false;  // cs: so are the lookups
  bool once = false;           // o: each key is looked up at most once
  bool background = false;     // bg: read ahead on another thread
};

struct Wspecifier {
  explicit Wspecifier(std::string_view text);

  std::optional<std::string> archive;
  std::optional<std::string> script;  // Written beside an archive; on its own it is read, and names a file per key.
  bool binary = true;                 // b, not t
  bool flush = false;                 // f
  bool permissive = false;            // p: keys that the script lacks are skipped
};

// Whether this names a table and not a file, for tools that take either.
bool IsTableSpecifier(std::string_view text);

struct FileOffset {
  std::string path;
  uint64_t offset = 0;
};

// Nothing unless the name ends in ':' and digits.
std::optional<FileOffset> SplitOffset(std::string_view name);

}  // namespace doppio::io
