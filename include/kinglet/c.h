/* AnyPredictor and AnyStream for C, and for every language that can call it.
 *
 * Nothing here throws. A function that fails returns NULL, -1 or a size of 0, and kinglet_error()
 * says why. A predictor or a stream serves one call at a time. Paths and names are UTF-8. */

#ifndef KINGLET_C_H
#define KINGLET_C_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg) */
typedef struct KingletPredictor KingletPredictor;
typedef struct KingletStream KingletStream;

/* Where a named input or output lies in a sample. The name lasts as long as its predictor. */
typedef struct KingletPort {
  const char* name;
  size_t offset;
  size_t size;
} KingletPort;

/* This thread's latest failure, until its next one; empty before the first. */
const char* kinglet_error(void);
/* NOLINTEND(modernize-use-using, modernize-redundant-void-arg) */

/* These open a file that `save` or `kinglet convert` wrote, or its contents, which are not kept. */
KingletPredictor* kinglet_predictor_open(const char* path);
KingletPredictor* kinglet_predictor_open_bytes(const void* bytes, size_t size);
/* NULL is ignored. */
void kinglet_predictor_close(KingletPredictor* predictor);

/* The values in one sample. */
size_t kinglet_predictor_input_size(const KingletPredictor* predictor);
size_t kinglet_predictor_output_size(const KingletPredictor* predictor);

/* The parts of a sample, in order. The last two fill `port` and return 0. */
size_t kinglet_predictor_input_count(const KingletPredictor* predictor);
size_t kinglet_predictor_output_count(const KingletPredictor* predictor);
int kinglet_predictor_input(const KingletPredictor* predictor, size_t index, KingletPort* port);
int kinglet_predictor_output(const KingletPredictor* predictor, size_t index, KingletPort* port);

/* A classifier's label for that output, or NULL. It lasts as long as the predictor. */
const char* kinglet_predictor_class(const KingletPredictor* predictor, size_t output);

/* Writes the outputs of the samples in x to y, and returns 0. The sizes count floats. Unless it
 * fails, it does not allocate, lock or call the system. */
int kinglet_predictor_run(KingletPredictor* predictor, const float* x, size_t x_size, float* y,
                          size_t y_size);

KingletStream* kinglet_stream_open(const char* path);
KingletStream* kinglet_stream_open_bytes(const void* bytes, size_t size);
void kinglet_stream_close(KingletStream* stream);

/* The values in one frame. */
size_t kinglet_stream_input_channels(const KingletStream* stream);
size_t kinglet_stream_output_channels(const KingletStream* stream);

/* In frames a second, or 0 if the file does not say. */
double kinglet_stream_sample_rate(const KingletStream* stream);

/* As kinglet_predictor_run, for any number of further frames. x and y may be the same array. */
int kinglet_stream_run(KingletStream* stream, const float* x, size_t x_size, float* y,
                       size_t y_size);

/* Forgets every frame so far, and returns 0. */
int kinglet_stream_reset(KingletStream* stream);

#ifdef __cplusplus
}
#endif

#endif
