/* Runs a saved model on one sample, from C.
 *
 *   cc predict.c $(pkg-config --cflags --libs kinglet-c) -o predict
 *   ./predict model.safetensors 0.5 -1 2 */

#include <kinglet/c.h>
#include <stdio.h>
#include <stdlib.h>

static int report(const char* message) {
  fprintf(stderr, "%s\n", message);
  return EXIT_FAILURE;
}

static int predict(KingletPredictor* predictor, char** words, size_t inputs) {
  const size_t outputs = kinglet_predictor_output_size(predictor);
  float* const x = malloc((inputs + outputs) * sizeof(float));
  if (x == NULL) return report("there is not enough memory");
  float* const y = x + inputs;
  for (size_t i = 0; i < inputs; ++i) x[i] = strtof(words[i], NULL);

  const int status = kinglet_predictor_run(predictor, x, inputs, y, outputs);
  for (size_t i = 0; status == 0 && i < outputs; ++i) {
    const char* const label = kinglet_predictor_class(predictor, i);
    printf("%.3f %s\n", y[i], label != NULL ? label : "");
  }
  free(x);
  return status == 0 ? EXIT_SUCCESS : report(kinglet_error());
}

int main(int count, char** arguments) {
  if (count < 3) return report("Usage: predict MODEL VALUE...");
  KingletPredictor* const predictor = kinglet_predictor_open(arguments[1]);
  if (predictor == NULL) return report(kinglet_error());
  const int status = predict(predictor, arguments + 2, (size_t)count - 2);
  kinglet_predictor_close(predictor);
  return status;
}
