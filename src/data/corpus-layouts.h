// Corpora as they are published or collected, read into the form of a data directory. No audio is opened here.
#pragma once

#include <string>
#include <vector>

#include "data/data-dir.h"

namespace doppio::data {

// The path is a data directory; a table of Common Voice's, or the folder that has its train.tsv; or a tree of folders
// with audio files. In such a tree a recording's words are in a .trans.txt of its folder, as in LibriSpeech, or in a
// .txt, .lab, .srt or .vtt file of its own name. Symbolic links are followed, and each folder is read once.
DataDir ReadCorpus(const std::string& path);

// The audio files of a tree of folders, or the recordings of a data directory. Having none is an Error.
std::vector<io::ScriptLine> ListRecordings(const std::string& folder);

// Whether ReadCorpus takes it, as opposed to an audio file.
bool IsCorpus(const std::string& path);

// If a corpus has ids that an earlier one has, all its ids and speakers get its number in front, as in "2-".
DataDir JoinCorpora(std::vector<DataDir> corpora);

}  // namespace doppio::data
