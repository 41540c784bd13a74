/* The loop that loops.py gives to Ingot: the logistic map, summed. */
#include <stdint.h>

double iterate(double rate, int32_t rounds) {
  double x = 0.5;
  double sum = 0;
  for (int32_t round = 0; round < rounds; ++round) {
    x = rate * x * (1 - x);
    sum += x;
  }
  return sum;
}
