// What compiled kernels call in the stand-ins.

extern "C" unsigned standin_ballot(unsigned lanes, bool vote);
extern "C" unsigned long standin_shuffle(unsigned lanes, unsigned long bits, int lane_xor);
extern "C" void standin_barrier();
extern "C" void standin_count_multiply_add();

// Aligned as on a GPU, so a load from any other address crashes.
using float4 = float __attribute__((ext_vector_type(4)));

#ifdef STANDIN_PROFILE
#define STANDIN_MULTIPLY_ADD(result) (standin_count_multiply_add(), result)
#else
#define STANDIN_MULTIPLY_ADD(result) result
#endif
