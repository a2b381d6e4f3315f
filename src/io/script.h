// Script files: lines of a key and the name of a file.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/byte-reader.h"
#include "io/table-core.h"

namespace doppio::io {

class PairCheck;

struct ScriptLine {
  std::string key;
  std::string file;
  std::string location;              // "wav.scp:3"
  std::shared_ptr<PairCheck> check;  // May be null.
};

class ScriptReader {
 public:
  // If permissive, a line without a file and a failed pipe are warnings.
  explicit ScriptReader(const std::string& rxfilename, bool permissive = false);

  // Reaching the end closes the input.
  bool Next(ScriptLine& line);
  void Close();

  const std::string& name() const { return bytes_.name(); }
  int64_t entries() const { return entries_; }  // So far, the skipped ones included.

 private:
  std::shared_ptr<PairCheck> check_;
  ByteReader bytes_;
  bool permissive_;
  int64_t entries_ = 0;
};

// Scripts and archives take the same keys.
void CheckKeyLength(std::string_view key);

// A whole script by key. A repeated key is an error.
std::map<std::string, ScriptLine, std::less<>> ReadScript(const std::string& rxfilename, bool permissive = false);

// Reads the value that a line names. Errors get the line and the key; if permissive they are warnings, and give null.
table_core::Value LoadScriptValue(const ScriptLine& line, table_core::ValueReader read, bool permissive);

// For data from others: unless the context runs commands, a name that would run one is an Error. Commands on the
// command line are the user's own, and always run.
void CheckCommandIsAllowed(const std::string& name);
void CheckCommandIsAllowed(const ScriptLine& line);

}  // namespace doppio::io
