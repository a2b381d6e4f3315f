#include "io/script.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "io/file.h"
#include "io/range.h"
#include "io/script-commands.h"

namespace doppio {
namespace {

table_core::Value Load(const std::string& file, table_core::ValueReader read) {
  const RangedName name = SplitRange(file);
  ByteReader bytes = OpenInput(name.rxfilename);
  const bool has_offset = bytes.offset() > 0;
  const int first = bytes.Peek();
  const std::string foreign = first == 0 ? "" : DescribeForeignContent(bytes.Peek(32));
  table_core::Value value;
  try {
    if (first == ByteReader::kEnd) Fail("{}", has_offset ? "the file ends before this offset" : "the file is empty");
    if (!foreign.empty()) Fail("{}", foreign);
    value = read(bytes, name.range);
  } catch (Error& error) {
    BlameFailedCommand(bytes);
    if (has_offset && first != 0) error.AddContext("the offset may be stale, or the archive truncated");
    error.AddContext(bytes.name());
    throw;
  }
  bytes.Close();
  return value;
}

}  // namespace

ScriptReader::ScriptReader(const std::string& rxfilename, bool permissive)
    : bytes_(OpenInput(rxfilename)), permissive_(permissive) {}

bool ScriptReader::Next(ScriptLine& line) {
  std::string text;
  while (bytes_.ReadNonBlankLine(text)) {
    line.location = bytes_.LineLocation();
    if (bytes_.line_number() == 1) {
      if (const std::string foreign = DescribeForeignContent(text); !foreign.empty())
        Fail("{}: {}", bytes_.name(), foreign);
    }
    if (text.find('\0') != std::string::npos) {
      Fail("{}: a script is text, but this line is binary; an archive is read with 'ark:'", line.location);
    }
    line.key.assign(text.begin(), std::find_if(text.begin(), text.end(), IsSpace));
    line.file = Trim(std::string_view(text).substr(line.key.size()));
    CheckCommandIsAllowed(line);
    if (!line.file.empty()) return true;
    if (!permissive_) Fail("{}: key '{}' has no file name after it", line.location, Printable(line.key));
    Warn("Skipping {}: key '{}' has no file name after it", line.location, Printable(line.key));
  }
  Close();
  return false;
}

void ScriptReader::Close() {
  try {
    bytes_.Close();
  } catch (const Error& error) {
    if (!permissive_) throw;
    Warn("The script may be incomplete: {}", error.what());
  }
}

std::map<std::string, ScriptLine, std::less<>> ReadScript(const std::string& rxfilename, bool permissive) {
  std::map<std::string, ScriptLine, std::less<>> lines;
  ScriptReader script(rxfilename, permissive);
  for (ScriptLine line; script.Next(line);) {
    const auto [place, is_new] = lines.try_emplace(line.key, line);
    if (!is_new) Fail("{}: key '{}' is repeated from {}", line.location, Printable(line.key), place->second.location);
  }
  return lines;
}

table_core::Value LoadScriptValue(const ScriptLine& line, table_core::ValueReader read, bool permissive) {
  try {
    return Load(line.file, read);
  } catch (Error& error) {
    if (line.key.starts_with('#')) error.AddContext("a script has no comments, so this line is read as an entry");
    error.AddContext(fmt::format("{}: key '{}'", line.location, Printable(line.key)));
    if (!permissive) throw;
    Warn("Skipping {}", error.what());
    return nullptr;
  }
}

}  // namespace doppio
