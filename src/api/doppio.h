/* Speech recognition from C, and from any language that can call C. See docs/c.md.
 *
 * Errors. A function that can fail returns a DoppioStatus, and doppio_last_error() then has the message. It sets a
 * handle or a result that it was to give to NULL. No exception leaves a function, and none ends the process.
 *
 * Lifetimes. Handles and results may be freed in any order, since each keeps alive what it needs. Freeing NULL does
 * nothing. Strings are UTF-8, and those that you pass are copied.
 *
 * Threads. Models and results never change, so any number of threads may use one at once. A stream is for one thread
 * at a time.
 */
#ifndef DOPPIO_H_
#define DOPPIO_H_

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum DoppioStatus {
  DOPPIO_OK = 0,
  DOPPIO_BAD_INPUT = 1,     /* A file or an array is malformed, or does not fit the others. */
  DOPPIO_BAD_SETTING = 2,   /* An option or argument is out of range, or NULL. */
  DOPPIO_NOT_FOUND = 3,     /* A file or folder does not exist. */
  DOPPIO_SYSTEM = 4,        /* The system refused something. */
  DOPPIO_OUT_OF_MEMORY = 5, /* On the host or the GPU. */
  DOPPIO_UNSUPPORTED = 6,   /* The input may be sound, but this release cannot handle it. */
  DOPPIO_NUMERICAL = 7,     /* NaN or infinity came up in a computation. */
  DOPPIO_DEVICE = 8,        /* The GPU is busy or faulty. */
  DOPPIO_NOTHING_DONE = 9,  /* There was nothing to work on. */
  DOPPIO_INTERNAL = 10      /* A fault in Doppio. */
} DoppioStatus;

/* The message of this thread's latest failure. It lasts until the next one. */
const char* doppio_last_error(void);

/* Such as "0.2.0". */
const char* doppio_version(void);

/* Results. Later releases may add members at the end of DoppioResult. */

typedef struct DoppioWord {
  const char* text;
  double begin; /* In seconds from the start of the audio. Both are 0 if the model does not know times. */
  double end;
  float confidence; /* From 0 to 1. It is 1 in partial results and alternatives. */
} DoppioWord;

typedef struct DoppioResult {
  const char* text; /* The words, with a space between them. */
  const DoppioWord* words;
  size_t num_words;
  double cost;                                    /* Of the best path. Only differences mean anything. */
  const struct DoppioResult* const* alternatives; /* The best paths in order, if asked for. Part of this result. */
  size_t num_alternatives;
  const float* speaker; /* With a speaker model and half a second of words: a vector to compare by its cosine. */
  size_t speaker_dim;
  int64_t speaker_frames; /* How many frames it was made from. */
} DoppioResult;

void doppio_result_free(const DoppioResult* result);

/* Models */

typedef struct DoppioModel DoppioModel;
typedef struct DoppioSpeakerModel DoppioSpeakerModel;

enum { DOPPIO_FP32 = 0, DOPPIO_BF16 = 1, DOPPIO_INT8 = 2 };
enum { DOPPIO_LOG_ERROR = 0, DOPPIO_LOG_WARNING = 1, DOPPIO_LOG_INFO = 2 };

/* Start from `DoppioOptions options = {sizeof options};`, since 0 is the default of every other member. */
typedef struct DoppioOptions {
  size_t size;          /* It lets later releases add members. */
  int32_t threads;      /* For each call; 0 for OMP_NUM_THREADS, else all cores. */
  int32_t precision;    /* Of the network's products. */
  float beam;           /* Width of the search; 0 for the model's own. */
  float acoustic_scale; /* Weight of the audio against the language model; 0 for the model's own. */

  /* Gets each message, perhaps on several threads at once. Without it, warnings go to standard error. */
  void (*log)(void* log_data, int32_t level, const char* message);
  void* log_data;

  /* If not 0, the network runs on the GPU, or on the CPU if the machine has none. */
  int32_t gpu;
} DoppioOptions;

/* The folder is Doppio's, Vosk's, or one that Kaldi has prepared for online decoding. `options` may be NULL. */
DoppioStatus doppio_model_open(const char* folder, const DoppioOptions* options, DoppioModel** model);
void doppio_model_free(DoppioModel* model);

/* The same model, sharing its memory, but listening only for the words of these phrases. "[unk]" absorbs other speech.
 */
DoppioStatus doppio_model_with_grammar(const DoppioModel* model, const char* const* phrases, size_t num_phrases,
                                       DoppioModel** restricted);

/* The rate that audio is converted to, in Hz. */
DoppioStatus doppio_model_sample_rate(const DoppioModel* model, int32_t* rate);

/* The number of the word that is spelt exactly so, or -1. */
DoppioStatus doppio_model_find_word(const DoppioModel* model, const char* word, int32_t* id);

/* A file of any common format, sample rate and number of channels. */
DoppioStatus doppio_model_transcribe(const DoppioModel* model, const char* audio_file, const DoppioResult** result);

/* An x-vector model, as Vosk publishes them. */
DoppioStatus doppio_speaker_model_open(const char* folder, const DoppioOptions* options, DoppioSpeakerModel** model);
void doppio_speaker_model_free(DoppioSpeakerModel* model);

/* Streams. One takes one channel of audio as it comes, and ends a sentence at each pause. */

typedef struct DoppioStream DoppioStream;

/* A rate of 0 stands for the model's own. */
DoppioStatus doppio_stream_open(const DoppioModel* model, int32_t sample_rate, DoppioStream** stream);
void doppio_stream_free(DoppioStream* stream);

/* These three may be called at any time. `speakers` may be NULL. */
DoppioStatus doppio_stream_set_alternatives(DoppioStream* stream, int32_t count);
DoppioStatus doppio_stream_set_speaker_model(DoppioStream* stream, const DoppioSpeakerModel* speakers);

/* `pause_scale` multiplies the pauses that end speech. The others are in seconds: the silence that counts as an
 * endpoint though nothing has been said, the pause that ends a complete sentence, and the length after which a sentence
 * ends at any short pause. Each may be 0 for the model's own. */
DoppioStatus doppio_stream_set_endpoints(DoppioStream* stream, float pause_scale, float before_speech,
                                         float after_speech, float longest);

/* Each decodes samples. Floats have a full scale of 1. If one of them is NaN or absurd, none is taken. */
DoppioStatus doppio_stream_accept_int16(DoppioStream* stream, const int16_t* samples, size_t count);
DoppioStatus doppio_stream_accept_float(DoppioStream* stream, const float* samples, size_t count);

/* The same in two steps, which is quicker for many streams. A failure in one does not stop the others, and shows when
 * you ask that one for a result. */
DoppioStatus doppio_stream_queue_int16(DoppioStream* stream, const int16_t* samples, size_t count);
DoppioStatus doppio_stream_queue_float(DoppioStream* stream, const float* samples, size_t count);
DoppioStatus doppio_streams_advance(DoppioStream* const* streams, size_t count);

/* Takes the oldest sentence that has ended. It gives NULL, and DOPPIO_OK, if there is none. */
DoppioStatus doppio_stream_next(DoppioStream* stream, const DoppioResult** sentence);

/* The best guess at all that has not been taken. */
DoppioStatus doppio_stream_partial(const DoppioStream* stream, const DoppioResult** guess);

/* Gives 1 if the speaker has stopped since all was last taken, or has been silent or gone on for long, and else 0. */
DoppioStatus doppio_stream_at_endpoint(const DoppioStream* stream, int32_t* at_endpoint);

/* Ends the sentence that is under way, and takes all as one result. The audio goes on. */
DoppioStatus doppio_stream_cut(DoppioStream* stream, const DoppioResult** result);

/* Ends the audio, and takes all as one result. Even after a failure, the stream is then ready for more of the same
 * speaker, with times that start again at 0. */
DoppioStatus doppio_stream_flush(DoppioStream* stream, const DoppioResult** result);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
