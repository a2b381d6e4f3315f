#include "io/script.h"

#include <algorithm>

#include "base/context.h"
#include "base/foreign-content.h"
#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/archive-pair.h"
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

void CheckIsOfOnePiece(const ScriptLine& line) {
  try {
    if (line.check) line.check->Verify(line.key, line.file);
  } catch (...) {
    RethrowWithContext(Where(line));
  }
}

constexpr std::string_view kNoComments = "scripts have no comments, so the line is read as an entry";

}  // namespace

void CheckKeyLength(std::string_view key) {
  if (key.size() <= ByteReader::kMaxWordLength) return;
  Fail("the key '{}' is longer than the limit of {} bytes", Printable(key, 20), ByteReader::kMaxWordLength);
}

ScriptReader::ScriptReader(const std::string& rxfilename, bool permissive)
    : check_(std::make_shared<PairCheck>(rxfilename)), bytes_(OpenInput(rxfilename)), permissive_(permissive) {}

bool ScriptReader::Next(ScriptLine& line) {
  for (std::string text; bytes_.ReadNonBlankLine(text);) {
    if (bytes_.met_end()) Close();  // A command that fails leaves half a line.
    ++entries_;
    line.location = bytes_.LineLocation();
    line.check = check_;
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
  table_core::Value value;
  try {
    value = Load(line.file, read);
  } catch (Error& error) {
    CheckIsOfOnePiece(line);
    if (line.key.starts_with('#')) error.AddContext(kNoComments);
    error.AddContext(Where(line));
    if (!permissive) throw;
    Warn("Skipping {}", error.what());
    return nullptr;
  }
  CheckIsOfOnePiece(line);
  if (line.key.starts_with('#')) Warn("{}: {}", Where(line), kNoComments);
  return value;
}

void CheckCommandIsAllowed(const std::string& name) {
  const Context& context = CurrentContext();
  if (context.run_commands || name.find('|') == std::string::npos) return;
  if (!Trim(name).starts_with('|') && !Trim(SplitRange(name).rxfilename).ends_with('|')) return;
  Fail(ErrorKind::kBadSetting, "'{}' is a command, and {}", Printable(name, 200),
       context.tool.empty()         ? "a context without run_commands runs none that it finds in a file"
       : context.commands_forbidden ? "DOPPIO_SCRIPT_COMMANDS=no forbids those"
                                    : "commands in data run only with --run-commands or DOPPIO_SCRIPT_COMMANDS=yes; "
                                      "read them before you allow them");
}

void CheckCommandIsAllowed(const ScriptLine& line) {
  if (line.file.find('|') != std::string::npos) WithContext(Where(line), [&] { CheckCommandIsAllowed(line.file); });
}

}  // namespace doppio::io
