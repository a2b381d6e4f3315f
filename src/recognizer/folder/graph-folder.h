// The graph of a model, and the tables that go with it.
#pragma once

#include <string>

#include "io/folder-update.h"
#include "recognizer/folder/whole-model.h"

namespace doppio::recognizer {

// `path` is the table's, for the message. A graph that is mapped is not read for this.
void CheckHasWords(const wfst::SymbolTable& words, const std::string& path, const wfst::OpenedGraph& graph);

// It is an Error if the graph of the parts, opened as this, shows that it is for other phones.
void CheckHasPhones(const ModelParts& parts, const wfst::OpenedGraph& graph);

// HCLr.fst, Gr.fst and disambig_tid.int. The symbols are those that Gr.fst carries, if any.
GraphParts ReadLookAheadGraph(const std::string& left, const std::string& right, const std::string& disambiguation,
                              wfst::SymbolTable& symbols);

// Reads HCLG.fst, or else those three, with the words, the phones and their places. The parts must have their model.
void ReadGraphFolder(const std::string& folder, ModelParts& parts);

// Writes the graph of either kind, and its words, to the subfolder graph.
void WriteGraphFolder(io::FolderUpdate& folder, const WholeModel& model);

}  // namespace doppio::recognizer
