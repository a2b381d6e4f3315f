// Kaldi's data directories: wav.scp with optional segments, feats.scp, text and utt2spk. The files may be in any order,
// and saved in any of the ways that ByteReader takes. No audio is opened here.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audio/audio-source.h"
#include "audio/segment.h"
#include "data/data-file.h"
#include "data/transcript.h"
#include "io/script.h"

namespace doppio::data {

class Spool;

struct Utterance {
  std::string id;
  std::string speaker;   // The id, unless utt2spk says otherwise.
  io::ScriptLine audio;  // Its key is the recording's. The file is empty if there is no wav.scp.
  std::optional<audio::Segment> segment;
  io::ScriptLine features;                     // The file is empty if feats.scp lacks the utterance.
  std::optional<Transcript> words;             // Nothing if text lacks it.
  std::shared_ptr<Spool> spool;                // For the recording of a segment. May be null.
  std::shared_ptr<audio::AudioSource> source;  // If set, UtteranceAudio reads this, once, in place of the file.
};

struct DataDir {
  std::string path;
  bool has_audio = false;
  bool has_features = false;
  bool has_text = false;
  std::vector<Utterance> utterances;  // Those of segments, else of wav.scp, else of feats.scp; sorted by id.
  std::vector<DataFault> faults;

  Utterance* Find(std::string_view id);  // Null if there is none.
};

// Collects every fault but the untidy ones, and keeps the first value of a repeated key. Only a directory that has
// neither wav.scp nor feats.scp, or a file that cannot be read, is an Error.
DataDir InspectDataDir(const std::string& path);

// The same, but a fault of any kind other than kSkipped, or having no utterances, is an Error too.
DataDir ReadDataDir(const std::string& path);

// An utterance that is the whole of one audio file. The path is taken literally, and never as a command.
Utterance UtteranceOfFile(const std::string& path);

}  // namespace doppio::data
