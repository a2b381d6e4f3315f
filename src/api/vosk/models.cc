#include "api/vosk/functions.h"
#include "api/vosk/handles.h"

namespace doppio::api::vosk {

extern "C" {

// Vosk's callers bring their own threads, one for each recognizer.
VoskModel* vosk_model_new(const char* folder) {
  const DoppioOptions options = OptionsFor(1);
  return Or<VoskModel*>(nullptr, [&] { return new VoskModel{Get<DoppioModel>(doppio_model_open, folder, &options)}; });
}

void vosk_model_free(VoskModel* model) { delete model; }

int vosk_model_find_word(VoskModel* model, const char* word) {
  return Or(-1, [&] {
    int32_t id = 0;
    Check(doppio_model_find_word(At(model).model.get(), word, &id));
    return id;
  });
}

VoskSpkModel* vosk_spk_model_new(const char* folder) {
  const DoppioOptions options = OptionsFor(1);
  return Or<VoskSpkModel*>(
      nullptr, [&] { return new VoskSpkModel{Get<DoppioSpeakerModel>(doppio_speaker_model_open, folder, &options)}; });
}

void vosk_spk_model_free(VoskSpkModel* model) { delete model; }

VoskTextProcessor* vosk_text_processor_new(const char* /*tagger*/, const char* /*verbalizer*/) {
  LogFailure("vosk_text_processor_new: Doppio has no inverse text normalization");
  return nullptr;
}

void vosk_text_processor_free(VoskTextProcessor* /*processor*/) {}

char* vosk_text_processor_itn(VoskTextProcessor* /*processor*/, const char* /*text*/) {
  LogFailure("vosk_text_processor_itn: Doppio has no inverse text normalization");
  return nullptr;
}

}  // extern "C"
}  // namespace doppio::api::vosk
