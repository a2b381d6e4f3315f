// The functions of Vosk's library, as programs that were built for it call them. docs/vosk.md says how they differ.
#pragma once

#include <cstdint>

struct VoskModel;
struct VoskSpkModel;
struct VoskRecognizer;
struct VoskBatchModel;
struct VoskBatchRecognizer;
struct VoskTextProcessor;

extern "C" {

void vosk_set_log_level(int level);
void vosk_gpu_init();
void vosk_gpu_thread_init();

VoskModel* vosk_model_new(const char* folder);
void vosk_model_free(VoskModel* model);
int vosk_model_find_word(VoskModel* model, const char* word);
VoskSpkModel* vosk_spk_model_new(const char* folder);
void vosk_spk_model_free(VoskSpkModel* model);

VoskRecognizer* vosk_recognizer_new(VoskModel* model, float rate);
VoskRecognizer* vosk_recognizer_new_spk(VoskModel* model, float rate, VoskSpkModel* speakers);
VoskRecognizer* vosk_recognizer_new_grm(VoskModel* model, float rate, const char* grammar);
void vosk_recognizer_free(VoskRecognizer* recognizer);
void vosk_recognizer_set_spk_model(VoskRecognizer* recognizer, VoskSpkModel* speakers);
void vosk_recognizer_set_grm(VoskRecognizer* recognizer, const char* grammar);
void vosk_recognizer_set_max_alternatives(VoskRecognizer* recognizer, int count);
void vosk_recognizer_set_words(VoskRecognizer* recognizer, int on);
void vosk_recognizer_set_partial_words(VoskRecognizer* recognizer, int on);
void vosk_recognizer_set_nlsml(VoskRecognizer* recognizer, int on);
void vosk_recognizer_set_endpointer_mode(VoskRecognizer* recognizer, int mode);
void vosk_recognizer_set_endpointer_delays(VoskRecognizer* recognizer, float start, float end, float most);
int vosk_recognizer_accept_waveform(VoskRecognizer* recognizer, const char* bytes, int count);
int vosk_recognizer_accept_waveform_s(VoskRecognizer* recognizer, const int16_t* samples, int count);
int vosk_recognizer_accept_waveform_f(VoskRecognizer* recognizer, const float* samples, int count);
const char* vosk_recognizer_result(VoskRecognizer* recognizer);
const char* vosk_recognizer_partial_result(VoskRecognizer* recognizer);
const char* vosk_recognizer_final_result(VoskRecognizer* recognizer);
void vosk_recognizer_reset(VoskRecognizer* recognizer);

VoskBatchModel* vosk_batch_model_new(const char* folder);
void vosk_batch_model_free(VoskBatchModel* model);
void vosk_batch_model_wait(VoskBatchModel* model);
VoskBatchRecognizer* vosk_batch_recognizer_new(VoskBatchModel* model, float rate);
void vosk_batch_recognizer_free(VoskBatchRecognizer* recognizer);
void vosk_batch_recognizer_accept_waveform(VoskBatchRecognizer* recognizer, const char* bytes, int count);
void vosk_batch_recognizer_set_nlsml(VoskBatchRecognizer* recognizer, int on);
void vosk_batch_recognizer_finish_stream(VoskBatchRecognizer* recognizer);
const char* vosk_batch_recognizer_front_result(VoskBatchRecognizer* recognizer);
void vosk_batch_recognizer_pop(VoskBatchRecognizer* recognizer);
int vosk_batch_recognizer_get_pending_chunks(VoskBatchRecognizer* recognizer);

VoskTextProcessor* vosk_text_processor_new(const char* tagger, const char* verbalizer);
void vosk_text_processor_free(VoskTextProcessor* processor);
char* vosk_text_processor_itn(VoskTextProcessor* processor, const char* text);

}  // extern "C"
