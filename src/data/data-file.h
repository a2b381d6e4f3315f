// One text table of a data directory: lines of a key and a value.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/function-ref.h"
#include "io/script.h"

namespace doppio::data {

struct DataFault {
  enum class Kind {
    kAmbiguous,  // Only a person can say what was meant, as when a key has two values.
    kMalformed,  // The line's value is missing or has the wrong form.
    kSkipped,    // One utterance is left out, as Kaldi's tools would leave it out.
    kUntidy,     // The meaning is plain, as with lines out of order, but some tools need it tidy.
  };

  std::string ToString() const;
  std::string Reason() const { return location.empty() ? cause : location + ": " + cause; }

  Kind kind = Kind::kAmbiguous;
  std::string location;  // "data/train/text:12"
  std::string key;       // Empty if the fault is the whole file's.
  std::string cause;
  std::vector<std::string> words;  // The transcript of an utterance that is skipped, where that is known.
};

// What a file's keys name. Without a segments file, each utterance is its own recording.
enum class KeyKind { kUtterance, kSpeaker, kRecording };

struct DataFileType {
  std::string_view name;
  KeyKind keys;
  void (*check)(const io::ScriptLine& line);  // Fails if the value has the wrong form.
};

// The tables that Kaldi's recipes keep in a data directory.
const std::vector<DataFileType>& DataFileTypes();

struct DataFile {
  std::string path;
  bool exists = false;
  std::map<std::string, io::ScriptLine, std::less<>> lines;  // A line's `file` is all that follows its key.
};

// Reads one of DataFileTypes(), if the folder has it. Lines of the wrong form are left out, as are the later ones of a
// repeated key, and go to `faults`. A file that cannot be read as text is an Error.
DataFile ReadDataFile(const std::string& folder, std::string_view name, std::vector<DataFault>& faults);

// Calls visit(line, location) on every line of a file of transcripts, the blank ones too. The path is taken literally.
// Text that is not UTF-8 is an Error, and Errors get the location.
void ForEachTextLine(const std::string& path, FunctionRef<void(std::string_view, const std::string&)> visit);

// Fails unless the path is a folder.
void RequireDataFolder(const std::string& path);

}  // namespace doppio::data
