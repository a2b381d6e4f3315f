#include "io/script.h"

#include <algorithm>

#include "base/context.h"
#include "base/foreign-content.h"
#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/file.h"
#include "io/range.h"

namespace doppio::io {
namespace {

table_core::Value Load(const std::string& file, table_core::ValueReader read) {
  const RangedName name = SplitRange(file);
  ByteReader bytes = OpenInput(name.rxfilename);
  const bool has_offset = bytes.offset() > 0;
  const bool marked = bytes.Peek(2) == std::string_view("\0B", 2);
  table_core::Value value;
  try {
    WithContext(bytes.name(), [&] {
      if (bytes.Peek() == ByteReader::kEnd)
        Fail("{}", has_offset ? "the file ends before this offset" : "the file is empty");
      if (!has_offset && !marked && bytes.Peek() < 0xFE) RefuseForeignContent(bytes.Peek(32));
      value = read(bytes, name.range);
    });
  } catch (const Error& error) {
    BlameFailedCommand(bytes);
    if (has_offset && !marked) Fail("{}; the offset may be stale, or the archive truncated", error.what());
    throw;
  }
  bytes.Close();
  return value;
}

std::string Where(const ScriptLine& line) { return fmt::format("{}: key '{}'", line.location, Printable(line.key)); }

constexpr std::string_view kNoComments = "scripts have no comments, so the line is read as an entry";

}  // namespace

void CheckKeyLength(std::string_view key) {
  if (key.size() <= ByteReader::kMaxWordLength) return;
  Fail("the key '{}' is longer than the limit of {} bytes", Printable(key, 20), ByteReader::kMaxWordLength);
}

ScriptReader::ScriptReader(const std::string& rxfilename, bool permissive)
    : bytes_(OpenInput(rxfilename)), permissive_(permissive) {}

bool ScriptReader::Next(ScriptLine& line) {
  for (std::string text; bytes_.ReadNonBlankLine(text);) {
    if (bytes_.met_end()) Close();  // A command that fails leaves half a line.
    ++entries_;
    line.location = bytes_.LineLocation();
    line.key.assign(text.begin(), std::find_if(text.begin(), text.end(), IsSpace));
    line.file = Trim(std::string_view(text).substr(line.key.size()));
    WithContext(line.location, [&] { CheckKeyLength(line.key); });
    CheckCommandIsAllowed(line);
    if (!line.file.empty()) return true;
    const std::string note = line.key.starts_with('#') ? "; " + std::string(kNoComments) : NoteLookAlike(text);
    if (!permissive_) Fail("{} has no file name after it{}", Where(line), note);
    Warn("Skipping {}, which has no file name after it{}", Where(line), note);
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
    table_core::Value value = Load(line.file, read);
    if (line.key.starts_with('#')) Warn("{}: {}", Where(line), kNoComments);
    return value;
  } catch (Error& error) {
    if (line.key.starts_with('#')) error.AddContext(kNoComments);
    error.AddContext(Where(line));
    if (!permissive) throw;
    Warn("Skipping {}", error.what());
    return nullptr;
  }
}

void CheckCommandIsAllowed(const ScriptLine& line) {
  const Context& context = CurrentContext();
  if (context.run_commands || line.file.find('|') == std::string::npos) return;
  Fail(ErrorKind::kBadSetting, "{}: key '{}' has a '|', and {} forbids commands in script files", line.location,
       Printable(line.key), context.tool.empty() ? "a context without run_commands" : "DOPPIO_SCRIPT_COMMANDS=no");
}

}  // namespace doppio::io
