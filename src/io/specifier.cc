#include "io/specifier.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace doppio::io {
namespace {

std::vector<std::string_view> OptionsOf(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {};
  std::vector<std::string_view> options = Split(text.substr(0, colon), ',');
  std::transform(options.begin(), options.end(), options.begin(), Trim);
  return options;
}

std::string FileOf(std::string_view text) {
  if (!IsTableSpecifier(text)) {
    Fail("'{}' does not name a table: it needs 'ark:' or 'scp:' in front, as in '{}:{}'", Printable(text, 500),
         text.ends_with(".scp") ? "scp" : "ark", Printable(text, 500));
  }
  return std::string(text.substr(text.find(':') + 1));
}

// Handles "name" and its negation "nname".
bool SetSwitch(std::string_view option, std::string_view name, bool& value) {
  const bool negated = option.starts_with('n');
  if (option.substr(negated ? 1 : 0) != name) return false;
  value = !negated;
  return true;
}

}  // namespace

bool IsTableSpecifier(std::string_view text) {
  const std::vector<std::string_view> options = OptionsOf(text);
  return std::any_of(options.begin(), options.end(), [](std::string_view o) { return o == "ark" || o == "scp"; });
}

Rspecifier::Rspecifier(std::string_view text) : rxfilename(FileOf(text)) {
  int kinds = 0;
  for (const std::string_view option : OptionsOf(text)) {
    if (option == "ark" || option == "scp") {
      is_script = option == "scp";
      if (++kinds > 1) Fail("'{}': a table is read from either 'ark' or 'scp', not both", Printable(text, 500));
    } else if (option != "b" && option != "t" && !SetSwitch(option, "p", permissive) &&
               !SetSwitch(option, "s", sorted) && !SetSwitch(option, "cs", called_sorted) &&
               !SetSwitch(option, "o", once) && !SetSwitch(option, "bg", background)) {
      Fail("'{}': '{}' is not an option for reading; those are b, t, p, s, cs, o and bg", Printable(text, 500),
           Printable(option));
    }
  }
}

Wspecifier::Wspecifier(std::string_view text) {
  const std::string file = FileOf(text);
  const std::string shown = Printable(text, 500);
  for (const std::string_view option : OptionsOf(text)) {
    if (option == "ark") {
      if (script) Fail("'{}': write 'ark,scp:archive,script', in that order", shown);
      archive = file;
    } else if (option == "scp") {
      script = file;
    } else if (option == "b" || option == "t") {
      binary = option == "b";
    } else if (!SetSwitch(option, "f", flush) && !SetSwitch(option, "p", permissive)) {
      Fail("'{}': '{}' is not an option for writing; those are b, t, f and p", shown, Printable(option));
    }
  }
  if (!archive || !script) return;
  const size_t comma = file.find(',');
  if (comma == std::string::npos) Fail("'{}': 'ark,scp' needs two file names, with a comma between them", shown);
  archive = file.substr(0, comma);
  script = file.substr(comma + 1);
  if (archive == script) Fail("'{}': the archive and the script cannot be the same file", shown);
}

std::optional<FileOffset> SplitOffset(std::string_view name) {
  const size_t colon = name.find_last_not_of("0123456789");
  if (colon == std::string_view::npos || name[colon] != ':') return std::nullopt;
  const std::optional<int64_t> offset = ParseNumber<int64_t>(name.substr(colon + 1));
  if (!offset) return std::nullopt;
  return FileOffset{std::string(name.substr(0, colon)), static_cast<uint64_t>(*offset)};
}

}  // namespace doppio::io
