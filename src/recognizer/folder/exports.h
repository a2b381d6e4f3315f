// Model folders for other programs.
#pragma once

#include <string>

#include "recognizer/folder/whole-model.h"

namespace doppio::recognizer {

// `name` is the model's, for messages. The destination must be new, or an earlier export of the same kind.

// For Vosk's Model class. Unless `static_graph`, the graph is a look-ahead one if Doppio can make that.
void WriteVoskFolder(WholeModel model, const std::string& name, const std::string& destination, bool static_graph);

// For Kaldi's online2 tools, laid out as by prepare_online_decoding.sh.
void WriteKaldiFolder(WholeModel model, const std::string& name, const std::string& destination);

}  // namespace doppio::recognizer
