// The settings in Doppio's own model folder: model.conf, and the files that describe the features.
#pragma once

#include <string>

#include "io/folder-update.h"
#include "recognizer/folder/whole-model.h"

namespace doppio::recognizer {

struct FolderConfig {
  ModelSettings settings;
  StreamSettings streaming;
  bool published = false;
  bool rescores = false;
};

// Whether the folder has a model.conf.
bool IsModelFolder(const std::string& folder);

// Whether such a folder holds a published model.
bool HoldsPublishedModel(const std::string& folder);

// The error for a folder that is something else says what it seems to be.
FolderConfig ReadConfig(const std::string& folder);
ModelSettings ReadModelSettings(const std::string& folder);

void WriteConfig(io::FolderUpdate& folder, const WholeModel& model);

}  // namespace doppio::recognizer
