/* Prints each sentence of 16-bit mono audio on standard input, as soon as it ends.
 *
 *   cc listen.c -o listen $(pkg-config --cflags --libs doppio)
 *   arecord -q -t raw -f S16_LE -r 16000 | ./listen vosk-model-small-en-us 16000
 */
#include <doppio.h>
#include <stdio.h>
#include <stdlib.h>

static void check(DoppioStatus status) {
  if (status == DOPPIO_OK) return;
  fprintf(stderr, "%s\n", doppio_last_error());
  exit(1);
}

static void print(const DoppioResult* sentence) {
  if (sentence->num_words > 0) printf("%.2f %s\n", sentence->words[0].begin, sentence->text);
  fflush(stdout);
  doppio_result_free(sentence);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s <model> <sample rate>\n", argv[0]);
    return 1;
  }
  DoppioModel* model;
  DoppioStream* stream;
  check(doppio_model_open(argv[1], NULL, &model));
  check(doppio_stream_open(model, atoi(argv[2]), &stream));

  int16_t samples[1600];
  size_t count;
  const DoppioResult* sentence;
  while ((count = fread(samples, sizeof samples[0], sizeof samples / sizeof samples[0], stdin)) > 0) {
    check(doppio_stream_accept_int16(stream, samples, count));
    while (check(doppio_stream_next(stream, &sentence)), sentence != NULL) print(sentence);
  }
  check(doppio_stream_flush(stream, &sentence));
  print(sentence);

  doppio_stream_free(stream);
  doppio_model_free(model);
  return 0;
}
